types:
  ops.PlanBinding:
    description: A value that is taken from another node's output.
    type: object
    required: [from, pointer]
    properties:
      from: {type: string, description: The other node's id.}
      pointer: {type: string, description: "A JSON pointer into its output, such as /id. Empty for all of it."}
    additionalProperties: false
  ops.PlanNode:
    description: One call of a plan, and what has become of it.
    type: object
    required: [id, operation, descriptor, dependsOn, bind, price, needsApproval, status]
    properties:
      id: string
      operation: string
      descriptor: {type: string, description: The hash of the operation's descriptor.}
      input: {type: object, description: "Without its bound values, and with its write-only values hidden."}
      bind: {type: object, additionalProperties: ops.PlanBinding}
      dependsOn: {type: array, items: string, description: The nodes that must succeed first.}
      price: {type: integer, description: The credits that it cost when the plan was prepared.}
      maxPrice: {type: integer, description: The most that it may cost in place of `price`.}
      needsApproval: {type: boolean, description: Whether it needed a person when the plan was prepared.}
      status:
        type: string
        enum: [pending, queued, running, awaiting_approval, succeeded, failed, cancelled, skipped]
      taskId: {type: string, description: "The node's own task, once its turn has come."}
      approvalId: {type: string, description: "The approval that it waits for, or has had."}
      charged: {type: integer, description: "The credits that it has cost, once it has ended."}
      output: {description: "The operation's output, if the node succeeded."}
      problem: {type: object, description: Why it did not.}
      receiptId: string
  ops.Plan:
    description: A job of several calls.
    type: object
    required: [id, caller, status, price, digest, keyId, signature, expiresAt, nodes]
    properties:
      id: string
      caller: {type: string, description: "Who prepared it, and alone may apply it."}
      status:
        type: string
        enum: [prepared, expired, running, awaiting_approval, succeeded, failed, cancelled]
      price: {type: integer, description: The sum of its nodes' prices.}
      charged: {type: integer, description: The credits that it has cost so far.}
      digest: {type: string, description: The hash of its nodes. Applying takes it.}
      keyId: string
      signature: {type: string, description: Proves what was prepared. It authorises nothing.}
      expiresAt: {type: string, format: date-time, description: It must be applied before this.}
      taskId: {type: string, description: The task that applies it.}
      nodes: {type: array, items: ops.PlanNode}
  ops.PlanRow:
    description: A plan in a list.
    type: object
    required: [id, caller, operations, nodes, status, unknown, price, charged, createdAt]
    properties:
      id: string
      caller: string
      operations: {type: array, items: string}
      nodes: {type: integer, description: How many it has.}
      status:
        type: string
        enum: [prepared, expired, running, awaiting_approval, succeeded, failed, cancelled]
      unknown: {type: boolean, description: Whether a node may or may not have taken effect.}
      price: {type: integer, description: The sum of its nodes' prices.}
      charged: {type: integer, description: The credits that it has cost so far.}
      createdAt: {type: string, format: date-time}
      taskId: string
---
id: ops.plans.list
description: List the plans that you may see, newest first.
use: [listed]
inputSchema:
  type: object
  properties:
    id: {type: string, maxLength: 200, description: Only the plan with this id.}
    status:
      type: string
      enum: [prepared, expired, running, awaiting_approval, succeeded, failed, cancelled, unknown]
      description: Only those with this status. `unknown` gives those with a node that may have taken effect.
outputSchema:
  type: object
  required: [plans]
  properties:
    plans: {type: array, items: ops.PlanRow}
    next: ops.Next
pagination: {cursor: cursor, next: next, items: plans}
bindings:
  rest: GET /_ops/plans
  mcp: ops_plans_list
  cli: ops plans list
---
id: ops.plans.prepare
description: >-
  Check and price a job of several calls without running any of them.
  A node can take values from the outputs of others. Apply the plan to run it.
effect: read
openWorld: false
inputSchema:
  type: object
  required: [nodes]
  properties:
    nodes:
      type: array
      description: The calls, at most 100.
      minItems: 1
      items:
        type: object
        required: [id, operation]
        properties:
          id: {type: string, pattern: "^[A-Za-z0-9_.-]{1,64}$", description: A name for this node.}
          operation: {type: string, description: "The id of an operation that says `workflow: true`."}
          input: {type: object, additionalProperties: true, description: The input without its bound values.}
          bind:
            type: object
            description: "By a JSON pointer into this node's input, such as /project_id, where its value comes from."
            additionalProperties: ops.PlanBinding
          after: {type: array, items: string, description: Further nodes that must succeed first.}
          maxPrice:
            type: integer
            minimum: 0
            maximum: 9007199254740991
            description: The most credits that it may cost when it runs. Today's price by default.
        additionalProperties: false
outputSchema: ops.Plan
errors: [forbidden, rate_limited, unavailable]
bindings:
  rest: POST /_ops/plans
  mcp: ops_plans_prepare
  cli: ops plans prepare
---
id: ops.plans.get
description: Show a plan, with each node's status, output or problem, and receipt.
effect: read
programmatic: direct_only
openWorld: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The plan's id.}
outputSchema: ops.Plan
errors: [not_found]
bindings:
  rest: GET /_ops/plans/{id}
  mcp: ops_plans_get
  cli: ops plans get <id>
---
id: ops.plans.apply
description: >-
  Run a plan that you prepared, once.
  Each node is authorised, approved and charged when its turn comes, and nothing is rolled back.
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
inputSchema:
  type: object
  required: [id, digest]
  properties:
    id: {type: string, description: The plan's id.}
    digest: {type: string, description: The digest that preparing it gave.}
outputSchema: ops.Plan
errors: [not_found, forbidden, conflict, unavailable]
bindings:
  rest: POST /_ops/plans/{id}/apply
  mcp: ops_plans_apply
  cli: ops plans apply <id>
