# Whatever only internal operations use has "zebra" in its name.
types:
  ZebraReport: {type: object, properties: {operation: string}}
traits:
  write: {effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, workflow: true}
  shown: {description: Runs., outputSchema: {type: object, properties: {operation: string}}}
---
id: users.get
use: [shown]
effect: read
inputSchema: {required: [id], properties: {id: string}}
bindings: {rest: "GET /users/{id}", mcp: get_user, cli: users get <id>}
---
id: users.touch
use: [write, shown]
bindings: {rest: POST /touch, mcp: touch, cli: users touch}
---
id: users.zebra
description: Counts zebras.
audience: internal
effect: read
outputSchema: ZebraReport
bindings: {rest: GET /users/all, mcp: zebra_count, cli: users zebra}
---
id: zebras.purge
formerly: [zebras.drop]
description: Removes zebras.
use: [write]
audience: internal
approval: policy_may_require
task: durable
outputSchema: ZebraReport
bindings: {rest: DELETE /touch, mcp: purge, cli: zebras purge}
