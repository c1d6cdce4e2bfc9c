types:
  ops.Approval:
    description: A call that is held for a person.
    type: object
    required: [id, operation, caller, input, price, status, expiresAt]
    properties:
      id: string
      operation: string
      caller: string
      input: {type: object, description: "The input, with its write-only values hidden."}
      price: {type: integer, description: The most credits that the call may cost.}
      status: {type: string, enum: [pending, approved, denied, used, closed]}
      expiresAt: {type: string, format: date-time}
      rule: {type: string, description: "The rule that held it. Absent if the application's own policy did."}
      taskId: {type: string, description: The task that waits for it.}
      planId: {type: string, description: The plan that the call is a node of.}
      nodeId: {type: string, description: That node's id.}
---
id: ops.approvals.list
description: List the held calls that you may review, oldest first.
effect: read
approval: human_only
programmatic: direct_only
inputSchema:
  type: object
  properties:
    limit: {type: integer, minimum: 1, maximum: 1000, default: 100, description: The most that a page holds.}
    cursor: {type: string, maxLength: 200, pattern: '^[0-9]{1,18}\.', description: The `next` of the page before.}
outputSchema:
  type: object
  required: [approvals]
  properties:
    approvals: {type: array, items: ops.Approval}
    next: {type: string, description: Absent from the last page. An earlier one may be short or empty.}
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
outputSchema: ops.Approval
errors: [not_found, conflict]
bindings:
  rest: POST /_ops/approvals/{id}/deny
  cli: ops approvals deny <id>
