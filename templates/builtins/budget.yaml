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
---
id: ops.spending
description: Show the credits that were charged, by day, caller and operation, the latest day first.
use: [listed]
outputSchema:
  type: object
  required: [spending]
  properties:
    spending:
      type: array
      items:
        type: object
        required: [day, caller, operation, price, calls, credits]
        properties:
          day: {type: string, format: date, description: In UTC. It counts whole if the times that were asked for touch it.}
          caller: string
          operation: string
          price: {type: integer, description: Of each of these calls.}
          calls: integer
          credits: integer
    next: ops.Next
pagination: {cursor: cursor, next: next, items: spending}
bindings:
  rest: GET /_ops/spending
  mcp: ops_spending
  cli: ops spending
