types:
  Note: {type: object, properties: {text: string}}
---
id: look
description: Free for a program.
effect: read
outputSchema: {type: object}
bindings: {rest: POST /look, mcp: look, cli: look}
---
id: scan
description: A read that is counted.
effect: read
programmatic: bounded
inputSchema: Note
outputSchema: {type: object}
bindings: {rest: POST /scan, mcp: scan, cli: scan}
---
id: audit
description: Needs a scope.
effect: read
scopes: [audit]
outputSchema: {type: object}
bindings: {rest: POST /audit, mcp: audit, cli: audit}
---
id: export
description: A read that no program may make.
effect: read
programmatic: direct_only
outputSchema: {type: object}
bindings: {rest: POST /export, mcp: export, cli: export}
---
id: write
description: A mutation that is counted.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: bounded
inputSchema: Note
outputSchema: {type: object}
bindings: {rest: POST /write, mcp: write, cli: write}
---
id: publish
description: Held for a person when an agent calls it.
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: bounded
outputSchema: {type: object}
bindings: {rest: POST /publish, mcp: publish, cli: publish}
---
id: print
description: A task that is held for a person when an agent starts it.
effect: mutation
idempotency: required
task: durable
approval: policy_may_require
programmatic: bounded
outputSchema: {type: object}
bindings: {rest: POST /print, mcp: print, cli: print}
---
id: erase
description: A mutation that no program may make.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
outputSchema: {type: object}
bindings: {rest: POST /erase, mcp: erase, cli: erase}
