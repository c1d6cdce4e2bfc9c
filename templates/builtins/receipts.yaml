types:
  ops.Receipt:
    description: The signed record of one run of a mutation.
    type: object
    additionalProperties: true
  ops.ReceiptRow:
    description: A receipt in a list. It is not signed.
    type: object
    required: [id, caller, operation, outcome, status, price, time]
    properties:
      id: string
      caller: string
      operation: string
      outcome: {type: string, enum: [succeeded, failed, unknown, never]}
      status:
        type: string
        enum: [succeeded, failed, unknown, never, corrected]
        description: The outcome, until another receipt corrects it.
      price: integer
      time: {type: string, format: date-time}
      approver: string
      approvalId: string
      taskId: string
      planId: string
      corrects: string
      correctedBy: string
---
id: ops.receipts.list
description: List the receipts that you may see, newest first.
use: [listed]
inputSchema:
  type: object
  properties:
    id: {type: string, maxLength: 200, description: Only the receipt with this id.}
    status:
      type: string
      enum: [succeeded, failed, unknown, never, corrected]
      description: Only those with this status.
outputSchema:
  type: object
  required: [receipts]
  properties:
    receipts: {type: array, items: ops.ReceiptRow}
    next: ops.Next
pagination: {cursor: cursor, next: next, items: receipts}
bindings:
  rest: GET /_ops/receipts
  mcp: ops_receipts_list
  cli: ops receipts list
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
