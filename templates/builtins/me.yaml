id: ops.me
description: Show who you are to the service, with your tenant, your scopes and your budget.
effect: read
openWorld: false
outputSchema:
  type: object
  required: [name, kind, tenant, scopes, budget]
  properties:
    name: string
    kind: {type: string, enum: [human, agent], description: Always `agent` through MCP.}
    tenant: {type: [string, "null"]}
    scopes: {type: array, items: string}
    budget: {type: [integer, "null"], description: The credits that you have left. Null where no budget is set.}
bindings:
  rest: GET /_ops/me
  cli: ops me
