id: ops.budget
description: Show how many credits you have left.
effect: read
openWorld: false
outputSchema:
  type: object
  required: [remaining]
  properties:
    remaining: {type: [integer, "null"], description: Null where no budget is set.}
bindings:
  rest: GET /_ops/budget
  mcp: ops_budget
  cli: ops budget
