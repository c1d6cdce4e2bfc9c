# The records of a gateway's tests.
traits:
  write: {effect: mutation, idempotency: optional, task: immediate, approval: never, programmatic: direct_only, description: A test's.}
  read: {effect: read, description: A test's.}
  order:
    use: [write]
    inputSchema: {type: object, properties: {note: string}}
    outputSchema: Order
types:
  Order: {type: object, required: [id], properties: {id: integer, note: string}}
errors:
  unfit: {status: 422, title: Unfit, contentType: application/json, dataSchema: {type: object}}
---
id: order
use: [order]
idempotency: required
cost: 3
workflow: true
errors: [unfit]
bindings: {rest: {method: POST, path: /orders, status: 201}, mcp: order, cli: order}
---
id: orderLater
use: [order]
task: durable
bindings: {rest: POST /later, mcp: order_later, cli: later}
---
id: pay
use: [order]
upstreamKey: Request-Key
bindings: {rest: POST /payments, mcp: pay, cli: pay}
---
id: payLater
use: [order]
task: durable
upstreamKey: Request-Key
bindings: {rest: POST /payments/later}
---
id: ping
use: [write]
idempotency: none
bindings: {rest: POST /ping, mcp: ping, cli: ping}
---
id: get
use: [read]
inputSchema:
  type: object
  required: [name]
  properties: {name: string, q: string, trace: string, theme: string}
outputSchema: {type: object}
bindings:
  rest:
    method: GET
    path: /things/{name}
    fields: {trace: {in: header, name: X-Trace}, theme: {in: cookie}}
  mcp: get
  cli: get <name>
---
id: getAll
use: [read]
scopes: [admin]
bindings: {rest: GET /things/all}
---
id: search
use: [read]
inputSchema: {type: object, properties: {page: integer}, additionalProperties: string}
outputSchema: {type: array, items: integer}
pagination: {link: true}
bindings: {rest: GET /search, mcp: search, cli: search}
---
id: tree
use: [read]
inputSchema: {type: object, required: [path], properties: {path: string}}
outputSchema: {type: object}
bindings: {rest: "GET /tree/{path+}", mcp: tree, cli: tree}
---
id: export
use: [read]
inputSchema:
  type: object
  required: [name, kind]
  properties:
    name: string
    kind: string
    all: boolean
    ids: {type: array, items: string}
    filter: {type: object, additionalProperties: string}
outputSchema: {type: object}
rules: {deny: [{if: "input.?all.orValue(false)", reason: Not all.}]}
bindings:
  rest: {method: GET, path: "/exports/{name}.{kind}", fields: {ids: {explode: false}, filter: {style: plain}}}
  mcp: export
  cli: export
---
id: elsewhere
use: [read]
outputSchema: {type: object}
bindings: {rest: {method: GET, path: /elsewhere, server: "http://127.0.0.1:1/v2"}}
---
id: publish
use: [write]
inputSchema: {type: object, properties: {isPublic: boolean, options: {properties: {force: boolean}}}, additionalProperties: true}
rules: {deny: [{if: "has(input.isPublic) && input.isPublic", reason: Not in public.}]}
bindings: {rest: POST /publish}
---
id: upload
use: [write]
inputSchema: {type: object, required: [file], properties: {file: ops.Artifact, note: string}}
outputSchema: Order
bindings: {rest: {method: POST, path: /files, encoding: multipart}, mcp: upload, cli: upload}
---
id: put
use: [write]
inputSchema: {type: object, required: [file], properties: {file: ops.Artifact}}
outputSchema: ops.Artifact
bindings: {rest: {method: PUT, path: /files/one, encoding: raw, body: file, responses: [{encoding: raw}]}}
---
id: download
use: [read]
outputSchema: ops.Artifact
bindings: {rest: {method: GET, path: /files/one, responses: [{encoding: raw}]}, mcp: download, cli: download}
---
id: follow
use: [read]
stream: true
outputSchema: Order
bindings: {rest: GET /events, mcp: follow, cli: follow}
