# What foreign.test.ts calls, on a server that it writes by hand.
types:
  Wide:
    type: object
    properties:
      id: integer
      small: {type: integer, minimum: 0, maximum: 10}
      ratio: {type: number, format: double}
      any: {}
      next: Wide
---
id: numbers.put
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema: Wide
outputSchema: Wide
bindings: {rest: PUT /numbers}
---
id: numbers.get
effect: read
inputSchema: {type: object, properties: {id: {type: integer, maximum: 18446744073709551615}}}
outputSchema: Wide
bindings: {rest: GET /numbers}
---
id: rows.take
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: bounded
inputSchema: {type: object, properties: {after: integer}}
outputSchema:
  type: object
  properties: {rows: {type: [array, "null"], items: string}, next: {type: [integer, "null"]}}
pagination: {cursor: after, next: next, items: rows}
bindings: {rest: POST /rows}
---
id: rows.sort
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: bounded
outputSchema: Wide
bindings: {rest: POST /sort}
---
id: rows.touch
effect: mutation
idempotency: optional
task: immediate
approval: never
programmatic: direct_only
bindings: {rest: POST /touch}
---
id: hosts.both
effect: read
bindings:
  rest: {method: GET, path: /both, server: /v2, auth: {all: [{header: X-Key}, {query: app}]}}
---
id: hosts.other
effect: read
bindings:
  rest: {method: GET, path: /other, server: "http://127.0.0.1:2/up"}
