traits:
  write: {effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, outputSchema: Who}
types:
  Who: {type: object}
---
id: who
description: Says who calls.
effect: read
outputSchema: Who
bindings: {rest: GET /who, mcp: who, cli: who}
---
id: pay
description: Needs a scope.
use: [write]
scopes: [billing]
bindings: {rest: POST /pay, mcp: pay, cli: pay}
---
id: audit
description: Needs one of two sets of scopes.
effect: read
anyScopes: [[books, ledger], [notes, admin]]
outputSchema: Who
bindings: {rest: GET /audit, mcp: audit, cli: audit}
---
id: launch
description: A task that waits for a person.
use: [write]
task: durable
approval: policy_may_require
scopes: [billing]
bindings: {rest: POST /launch, mcp: launch, cli: launch}
---
id: relay
description: Its handler starts a task that needs a scope.
use: [write]
errors: [forbidden]
bindings: {rest: POST /relay, mcp: relay, cli: relay}
---
id: purge
description: For insiders.
effect: read
audience: internal
scopes: [unlisted]
outputSchema: Who
bindings: {rest: GET /purge, mcp: purge, cli: purge}
