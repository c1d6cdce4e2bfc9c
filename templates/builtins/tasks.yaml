types:
  ops.Task:
    description: The current view of a durable call.
    type: object
    required: [id, status, done, needsPerson, pollAfterMs]
    properties:
      id: string
      status:
        type: string
        enum: [queued, running, awaiting_approval, succeeded, failed, cancelled]
      done: {type: boolean, description: Whether the result can be read.}
      needsPerson: {type: boolean, description: Whether it waits for a person's approval.}
      pollAfterMs: {type: integer, description: How long to wait before asking again.}
    additionalProperties: false
  ops.TaskRow:
    description: A task in a list.
    type: object
    required: [id, caller, operation, status, unknown, price, charged, createdAt]
    properties:
      id: string
      caller: string
      operation: string
      status:
        type: string
        enum: [queued, running, awaiting_approval, succeeded, failed, cancelled]
      code: {type: string, description: The code of the problem that it ended with.}
      unknown: {type: boolean, description: Whether it has ended and may or may not have taken effect.}
      price: integer
      charged: {type: integer, description: The credits that it has cost so far.}
      createdAt: {type: string, format: date-time}
      endedAt: {type: string, format: date-time}
      planId: string
      nodeId: string
      approvalId: string
      receiptId: string
---
id: ops.tasks.list
description: List the tasks that you may see, newest first.
use: [listed]
inputSchema:
  type: object
  properties:
    id: {type: string, maxLength: 200, description: Only the task with this id.}
    status:
      type: string
      enum: [queued, running, awaiting_approval, succeeded, failed, cancelled, unknown]
      description: Only those with this status. `unknown` gives the failed ones that may have taken effect.
outputSchema:
  type: object
  required: [tasks]
  properties:
    tasks: {type: array, items: ops.TaskRow}
    next: ops.Next
pagination: {cursor: cursor, next: next, items: tasks}
bindings:
  rest: GET /_ops/tasks
  mcp: ops_tasks_list
  cli: ops tasks list
---
id: ops.tasks.get
description: Show whether a task is waiting, running or done.
effect: read
openWorld: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The task's id.}
outputSchema: ops.Task
errors: [not_found]
bindings:
  rest: GET /_ops/tasks/{id}
  mcp: ops_tasks_get
  cli: ops tasks get <id>
---
id: ops.tasks.result
description: Read the output or the problem of a task that is done.
effect: read
programmatic: direct_only
openWorld: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The task's id.}
outputSchema:
  type: object
  properties:
    output: {description: "The operation's output, if the task succeeded."}
    problem: {type: object, description: Why it did not.}
    receiptId: string
errors: [not_found]
bindings:
  rest: GET /_ops/tasks/{id}/result
  mcp: ops_tasks_result
  cli: ops tasks result <id>
---
id: ops.tasks.cancel
description: Ask for a task to be cancelled. One whose handler finishes anyway has succeeded.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
openWorld: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The task's id.}
outputSchema: ops.Task
errors: [not_found]
bindings:
  rest: POST /_ops/tasks/{id}/cancel
  mcp: ops_tasks_cancel
  cli: ops tasks cancel <id>
