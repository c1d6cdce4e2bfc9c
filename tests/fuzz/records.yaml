# Each way that a field can travel. The handlers answer with their input.
types:
  Tree: {type: object, properties: {name: {type: string, default: leaf}, below: {type: array, items: Tree}}}
  Shape:
    oneOf:
      - {type: object, required: [kind, side], properties: {kind: {const: square}, side: {type: number, multipleOf: 0.1}}}
      - {type: object, required: [kind], properties: {kind: {const: dot}, at: {type: string, format: date-time}}}
---
id: query
effect: read
inputSchema:
  required: [stem, kind]
  properties:
    stem: string
    kind: integer
    open: boolean
    id: {anyOf: [integer, string]}
    size: {type: [number, "null"], maximum: 10}
    docks: {type: array, items: {type: string, format: uuid}, uniqueItems: true}
    rows: {type: array, items: integer}
    after: {type: string, pattern: "^[a-z]+$"}
    filter: {type: object, properties: {rank: integer, tags: {type: array, items: string}}}
    shapes: {type: array, items: Shape}
    hops: {type: array, items: integer}
    trace: string
outputSchema: {type: object}
bindings:
  rest:
    method: GET
    path: /dl/v{stem}.{kind}
    fields:
      rows: {in: query, explode: false}
      after: {in: query, name: "page[after]"}
      hops: {in: header, name: X-Hops}
      trace: {in: header, name: X-Trace}
---
id: json
effect: read
inputSchema:
  required: [path]
  additionalProperties: true
  properties: {path: string, to: string, tree: Tree, shape: Shape, mail: {type: string, format: email}}
outputSchema: {type: object, properties: {to: string}, additionalProperties: true}
bindings:
  mcp: json
  rest:
    method: PATCH
    path: /files/{path+}/raw
    fields: {to: {in: body, name: path}}
    responseHeaders: {to: X-To}
---
id: whole
effect: read
inputSchema: {properties: {trees: {type: array, items: Tree}, body: string}}
outputSchema: {type: object}
bindings:
  rest: {method: PUT, path: /städte, body: trees, fields: {body: {in: query}}}
---
id: form
effect: read
inputSchema:
  properties:
    amount: integer
    meta: {type: object, additionalProperties: string}
    to: {type: array, items: string}
    tree: Tree
outputSchema: {type: object}
bindings:
  rest: {method: POST, path: /charges, encoding: form}
