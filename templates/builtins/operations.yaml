types:
  ops.Descriptor:
    description: An operation as contract.json states it.
    type: object
    required: [id]
    properties: {id: string}
    additionalProperties: true
---
id: ops.list
description: List the service's operations.
effect: read
outputSchema:
  type: object
  required: [operations]
  properties:
    operations: {type: array, items: ops.Descriptor}
bindings:
  rest: GET /_ops/operations
  cli: ops list
---
id: ops.describe
description: Show one operation's descriptor, with the definitions that it refers to.
effect: read
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The operation's id.}
outputSchema: ops.Descriptor
errors: [not_found]
bindings:
  rest: GET /_ops/operations/{id}
  cli: ops describe <id>
