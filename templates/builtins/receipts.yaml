types:
  ops.Receipt:
    description: The signed record of one run of a mutation.
    type: object
    additionalProperties: true
---
id: ops.receipts.get
description: Read the signed receipt of a call.
effect: read
programmatic: direct_only
openWorld: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The receipt's id.}
outputSchema: ops.Receipt
errors: [not_found]
bindings:
  rest: GET /_ops/receipts/{id}
  mcp: ops_receipts_get
  cli: ops receipts get <id>
---
id: ops.receipts.verify
description: Check that this service signed a receipt and that it is unchanged.
effect: read
programmatic: direct_only
openWorld: false
inputSchema:
  type: object
  required: [receipt]
  properties:
    receipt: ops.Receipt
outputSchema:
  type: object
  required: [valid]
  properties: {valid: boolean}
bindings:
  rest: POST /_ops/receipts/verify
  mcp: ops_receipts_verify
  cli: ops receipts verify
