types:
  ops.Approval:
    description: A call that is held for a person.
    type: object
    required: [id, operation, caller, input, price, status, createdAt, expiresAt]
    properties:
      id: string
      operation: string
      caller: string
      input: {type: object, description: "The input, with its write-only values hidden."}
      price: {type: integer, description: The most credits that the call may cost.}
      status: {type: string, enum: [pending, approved, denied, used, closed]}
      createdAt: {type: string, format: date-time}
      expiresAt: {type: string, format: date-time}
      rule: {type: string, description: "The rule that held it. Absent if the application's own policy did."}
      reviewer: {type: string, description: Who decided it.}
      reason: {type: string, description: "Why, in the reviewer's words."}
      decidedAt: {type: string, format: date-time}
      taskId: {type: string, description: The task that waits for it.}
      planId: {type: string, description: The plan that the call is a node of.}
      nodeId: {type: string, description: That node's id.}
      receiptId: {type: string, description: The receipt of the call that used it.}
---
id: ops.approvals.list
description: List the held calls that you may review. Pending ones come oldest first, and any other list newest first.
use: [listed]
approval: human_only
inputSchema:
  type: object
  properties:
    id: {type: string, maxLength: 200, description: Only the approval with this id.}
    status:
      type: string
      enum: [pending, approved, denied, used, closed, any]
      description: Only those with this status. With neither this nor `id`, the pending ones.
    limit: {type: integer, minimum: 1, maximum: 1000, default: 100, description: The most that a page holds.}
outputSchema:
  type: object
  required: [approvals]
  properties:
    approvals: {type: array, items: ops.Approval}
    next: ops.Next
pagination: {cursor: cursor, next: next, items: approvals}
bindings:
  rest: GET /_ops/approvals
  cli: ops approvals list
---
id: ops.approvals.approve
description: Let a held call run, once.
effect: mutation
idempotency: none
task: immediate
approval: human_only
programmatic: direct_only
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The approval's id.}
    reason: {type: string, maxLength: 1000, description: Other reviewers can read it.}
outputSchema: ops.Approval
errors: [not_found, conflict]
bindings:
  rest: POST /_ops/approvals/{id}/approve
  cli: ops approvals approve <id>
---
id: ops.approvals.deny
description: Refuse a held call.
effect: mutation
idempotency: none
task: immediate
approval: human_only
programmatic: direct_only
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The approval's id.}
    reason: {type: string, maxLength: 1000, description: The caller is told it.}
outputSchema: ops.Approval
errors: [not_found, conflict]
bindings:
  rest: POST /_ops/approvals/{id}/deny
  cli: ops approvals deny <id>
