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
---
id: parts
effect: read
inputSchema:
  properties: {files: {type: array, items: ops.Artifact}, amount: integer, tree: Tree, crumb: string}
outputSchema: {type: object, properties: {crumb: string}, additionalProperties: true}
bindings:
  rest:
    method: POST
    path: /parts
    encoding: multipart
    contentType: [multipart/form-data, application/json]
    fields: {crumb: {in: cookie}}
    responseFields: {crumb: {in: cookie}}
    responses: [{contentType: [application/json, application/a+json]}]
---
id: raw
effect: read
inputSchema: {properties: {file: ops.Artifact}}
outputSchema: {type: object}
bindings:
  rest: {method: PUT, path: /raw, encoding: raw, body: file, contentType: image/*}
---
id: styles
effect: read
inputSchema:
  required: [at]
  properties:
    at: {type: object, additionalProperties: integer}
    pipes: {type: array, items: integer}
    deep: Tree
    free: {type: object, additionalProperties: string}
    head: {type: object, additionalProperties: string}
    tag: {type: string, pattern: "^[a-z]*$"}
outputSchema: {type: object, properties: {tag: string}, additionalProperties: true}
bindings:
  rest:
    method: GET
    path: /styles/{at}
    fields:
      at: {style: plain}
      pipes: {style: pipeDelimited}
      deep: {style: deepObject}
      free: {style: plain}
      head: {in: header, style: plain, explode: false}
    responseHeaders: {tag: ETag}
