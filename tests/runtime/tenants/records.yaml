types:
  Job:
    type: object
    properties:
      note: string
      file: ops.Artifact
      fileId: {type: string, description: "A file that the handler reads, unchecked."}
      mode: {type: string, description: What the handler does.}
  Done: {type: object, additionalProperties: true}
---
id: pay
description: Keyed and priced.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
cost: 10
workflow: true
inputSchema: Job
outputSchema: Done
bindings: {rest: POST /pay, mcp: pay, cli: pay}
---
id: buy
description: May be held for a person.
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: direct_only
cost: 10
scopes: [shop]
inputSchema: Job
outputSchema: Done
bindings: {rest: POST /buy, mcp: buy, cli: buy}
---
id: launch
description: A task that may be held for a person.
effect: mutation
idempotency: required
task: durable
approval: policy_may_require
programmatic: direct_only
cost: 10
scopes: [shop]
workflow: true
inputSchema: Job
outputSchema: Done
bindings: {rest: POST /launch, mcp: launch, cli: launch}
---
id: export
description: A task that makes a file.
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
scopes: [books]
workflow: true
inputSchema: Job
outputSchema: ops.Artifact
bindings: {rest: POST /export, mcp: export, cli: export}
