traits:
  write: {effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, scopes: ["notes:write"]}
types:
  Done: {type: object, required: [done], properties: {done: string}}
---
id: notes.list
description: List the notes.
effect: read
scopes: ["notes:read"]
outputSchema: Done
examples: [{input: {}, output: {done: list}}]
bindings: {rest: GET /notes, mcp: list_notes, cli: notes list}
---
id: notes.add
description: Add a note.
use: [write]
outputSchema: Done
examples: [{input: {}, output: {done: add}}]
bindings: {rest: POST /notes, mcp: add_note, cli: notes add}
---
id: notes.purge
description: Delete every note.
use: [write]
approval: policy_may_require
outputSchema: Done
examples: [{input: {}, output: {done: purge}}]
bindings: {rest: POST /purge, mcp: purge_notes, cli: notes purge}
