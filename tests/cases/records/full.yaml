# Valid records that use most of the format.
types:
  Size: {type: string, enum: [small, large], default: small}
  Jar:
    type: object
    required: [id]
    properties:
      id: {type: string, pattern: "^(?!0)[a-z0-9]+$", maxLength: 8}
      size: Size
      filled: {type: [string, "null"], format: date}
      inside: {type: array, items: Jar}
errors:
  cracked: {status: 409, title: The jar is cracked, dataSchema: {$ref: Jar}}
---
id: jars.list
description: |
  List the jars on a shelf.
  The newest come first.
effect: read
scopes: [jars:read]
inputSchema:
  required: [shelf]
  properties:
    shelf: integer
    sizes: {type: array, items: Size}
    cursor: string
outputSchema:
  $defs: {Cursor: {type: string, x-opaque: true}}
  type: object
  properties:
    jars: {type: array, items: Jar}
    next: {$ref: "#/$defs/Cursor"}
pagination: {cursor: cursor, next: next, items: jars}
bindings:
  rest:
    method: GET
    path: /shelves/{shelf}/jars.json
    fields: {sizes: {in: query, name: size, explode: false}}
    responseHeaders: {next: X-Next}
  mcp: {omit: agents fill jars and never browse}
  cli: jars list <shelf>
---
id: jars.fill
description: Fill a jar.
effect: mutation
idempotency: required
task: durable
approval: policy_may_require
programmatic: direct_only
cost: 3
x-team: pantry
inputSchema:
  allOf: [Jar]
  properties: {jam: string, honey: string}
  oneOf: [{required: [jam]}, {required: [honey]}]
outputSchema: Jar
errors: [cracked, not_found]
examples:
  - input: {id: j1, jam: plum}
    output: {id: j1, filled: 2026-08-01}
  - input: {id: j2, honey: lime}
    error: cracked
    data: {id: j2}
bindings:
  rest: POST /jars/{id}/fill
  mcp: {tool: fill_jar}
  cli: {path: [jars, fill], positional: [id], flags: {jam: with-jam}}
