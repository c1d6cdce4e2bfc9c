# The bodies, responses, streams and errors whose Rust is of another shape. They only need to compile.
errors:
  refusal: {status: 400, covers: 4XX, title: Refused, contentType: application/json, dataSchema: {type: object, properties: {why: string}}}
  any_other: {status: 500, covers: default, title: Other, contentType: text/plain, dataSchema: string}
types:
  Items: {type: object, properties: {sink: Sink, status: WithStatus}}
  Sink: string
  WithStatus: {enum: [Unlisted]}
---
id: forms.flow
effect: read
stream: true
outputSchema: Items
errors: [refusal, any_other, not_found]
examples: [{input: {}, output: {sink: a}}]
bindings: {rest: GET /forms/flow, cli: forms flow}
---
id: forms.count
effect: read
stream: true
inputSchema: {type: object, properties: {to: integer}}
outputSchema: integer
bindings: {rest: GET /forms/count}
---
id: forms.convert
effect: read
inputSchema: {type: object, properties: {files: {type: array, items: ops.Artifact}}}
outputSchema: {type: object, properties: {file: ops.Artifact, tag: string}}
errors: [precondition_failed, refusal]
bindings:
  rest:
    method: POST
    path: /forms/convert
    encoding: multipart
    responseFields: {tag: {in: header, name: ETag}}
    responses: [{encoding: raw, body: file}]
