# Records that use every key and every REST form.
types:
  Big: {type: integer, format: uint64}
  Unused: {type: [string, "null"], x-rust-name: Spare, examples: [a]}
  Größe: {enum: [1, two, null]}
  Jar:
    title: A jar
    type: object
    required: [id]
    properties:
      id: {type: string, readOnly: true}
      count: {$ref: Big, type: integer}
      size: Größe
      inner: {allOf: [Jar], description: Another.}
      photo: ops.Artifact
      never: false
errors:
  full: {status: 409, title: The shelf is full, dataSchema: {type: object, properties: {room: integer}}}
  unlisted: {status: 418, title: Nobody lists this}
---
id: jars.fill
title: Fill
description: "Fills: a jar.\n\n  Slowly. "
deprecated: {since: 2026-01-02, sunset: 2027-06-01}
formerly: [jars.pour]
effect: mutation
idempotency: required
task: durable
approval: policy_may_require
programmatic: direct_only
scopes: [jars:write, jars:read]
destructive: false
openWorld: false
cost: 3
workflow: true
stage: agentic
x-team: {name: cellar, empty: null}
x-rust-name: pour
inputSchema:
  description: What to fill.
  additionalProperties: false
  properties:
    new_code: {type: string, writeOnly: true}
    code: string
    rows: {type: array, items: integer}
    grid: {type: array, items: {type: array, items: number}}
    where: {type: object, additionalProperties: string}
    trace: string
    level: {type: integer, minimum: 0, default: 1}
  required: [trace, code]
  dependentRequired: {rows: [level]}
outputSchema: Jar
errors: [full, not_found]
examples:
  - {input: {code: a, trace: t}, output: {id: "1"}}
  - {input: {code: b, trace: t}, error: full, data: {room: 0}}
bindings:
  rest:
    method: PATCH
    path: /shelves/{code}.json
    contentType: merge-patch
    fields:
      new_code: {in: body, name: code}
      rows: {in: query, explode: false}
      grid: {in: query}
      where: {in: query}
      trace: {in: header, name: X-Trace}
  mcp: fill_jar
  cli: {path: [jars, fill], positional: [code], flags: {new_code: to}}
---
id: jars.page
description: ""
effect: read
anonymous: true
inputSchema: {required: [shelf], properties: {shelf: string, after: string, a_b: string, aB: string}}
outputSchema:
  type: object
  properties: {jars: {type: array, items: string}, next: string, version: integer}
pagination: {cursor: after, next: next, items: jars}
bindings:
  rest: {method: GET, path: "/shelves/{shelf}.json", responseHeaders: {version: ETag}}
  mcp: {omit: Too long.}
  cli: jars page <shelf>
---
id: files.put
effect: mutation
idempotency: none
task: immediate
approval: human_only
programmatic: direct_only
secret: true
inputSchema:
  required: [rest, payload]
  properties:
    payload: {oneOf: [string, {type: array, items: {$ref: "#/$defs/Part"}}]}
    rest: string
    dry: boolean
  $defs: {Part: {type: number, exclusiveMaximum: 1e21}}
outputSchema: {type: object, properties: {again: {$ref: "#"}}}
bindings:
  rest: {method: PUT, path: "/files/{rest+}", body: payload, status: 201}
  cli: {omit: Use the console.}
---
id: search
effect: read
inputSchema:
  properties: {words: {type: array, items: string}, exact: boolean}
  additionalProperties: string
outputSchema: true
bindings:
  rest: {method: POST, path: /search, encoding: form, fields: {words: {explode: false}}}
---
id: jars.toss
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: bounded
inputSchema:
  properties: {id: string, why: string}
  oneOf: [{required: [id]}, {required: [why]}]
bindings:
  rest: {method: DELETE, path: /jars, status: 200, fields: {why: {in: body}}}
---
id: jars.peek
effect: read
bindings: {rest: HEAD /jars}
---
id: jars.open
effect: read
inputSchema: {$ref: Jar, additionalProperties: true}
bindings: {rest: OPTIONS /jars}
---
id: jars.sweep
formerly: [sweep]
description: A job.
deprecated: true
effect: mutation
idempotency: optional
task: durable
approval: never
programmatic: direct_only
x-team: cellar
inputSchema: {properties: {shelf: integer}}
outputSchema: {type: array, items: integer}
errors: [full]
bindings: {rest: {omit: Only handlers start it.}}
---
id: jars.wipe
deprecated: {use: jars.fill}
effect: mutation
idempotency: optional
task: immediate
approval: never
programmatic: direct_only
bindings: {rest: POST /wipe}
