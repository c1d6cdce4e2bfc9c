traits:
  write: {effect: mutation, idempotency: optional, task: immediate, approval: never, programmatic: direct_only}
types:
  Seen:
    description: The input, with each file as its label, type and content.
    type: object
  Flow:
    type: object
    properties: {count: integer, then: string}
  Tick: {type: object, required: [n], properties: {n: integer, padding: string}}
errors:
  refusal:
    status: 400
    covers: 4XX
    title: Refused
    contentType: application/json
    dataSchema: {type: object, required: [why], properties: {why: string}}
  plain_words: {status: 410, title: Gone, contentType: text/plain, dataSchema: string}
---
id: parts
use: [write]
scopes: [depot]
cost: 10
approval: policy_may_require
idempotency: required
inputSchema:
  type: object
  properties:
    file: ops.Artifact
    more: {type: array, items: ops.Artifact}
    any: {anyOf: [ops.Artifact, {type: array, items: ops.Artifact}]}
    source: {oneOf: [ops.Artifact, string]}
    note: string
    count: integer
    tags: {type: array, items: string}
    meta: {type: object, properties: {x: integer, cover: ops.Artifact}}
outputSchema: Seen
bindings:
  rest: {method: POST, path: /parts, encoding: multipart}
  mcp: parts
  cli: parts
---
id: either
use: [write]
inputSchema: {type: object, properties: {file: ops.Artifact, note: string}}
outputSchema: Seen
bindings:
  rest:
    method: POST
    path: /either
    contentType: [application/json, multipart/form-data, application/x-www-form-urlencoded, application/xml]
  cli: either
---
id: picture
use: [write]
inputSchema:
  type: object
  required: [file]
  properties:
    file: {$ref: ops.Artifact, properties: {bytes: {maximum: 300}}}
    note: string
outputSchema: Seen
bindings:
  rest: {method: PUT, path: /picture, encoding: raw, body: file, contentType: image/*, fields: {note: {in: query}}}
  cli: picture
---
id: words
use: [write]
inputSchema: {type: object, required: [words], properties: {words: string}}
outputSchema: string
bindings:
  rest:
    method: POST
    path: /words
    encoding: text
    body: words
    responses: [{encoding: text, contentType: [text/plain, text/html]}]
  cli: words
---
id: hook
use: [write]
idempotency: none
anonymous: true
inputSchema: {type: object, required: [n], properties: {n: integer}, additionalProperties: true}
outputSchema: Seen
bindings:
  rest: {method: POST, path: /hook, rawBody: true}
---
id: fetch
effect: read
inputSchema: {type: object, required: [id], properties: {id: string}}
outputSchema: ops.Artifact
errors: [not_found]
bindings:
  rest: {method: GET, path: "/files/{id}", responses: [{encoding: raw}]}
  mcp: fetch
  cli: fetch <id>
---
id: report
description: Answers with the output that it is given.
effect: read
inputSchema: {type: object, required: [output], properties: {output: object}}
outputSchema:
  type: object
  required: [status]
  properties:
    status: {type: integer, enum: [200, 202, 204, 302]}
    total: integer
    ticket: {type: object, properties: {id: string}}
    url: string
    tags: {type: array, items: string}
    session: string
bindings:
  rest:
    method: POST
    path: /report
    responseFields:
      status: {in: status}
      url: {in: header, name: Location}
      tags: {in: header, name: X-Tags}
      session: {in: cookie}
    responses: [{status: 200, body: total}, {status: 202, body: ticket}, {status: 204}, {status: 302}]
  mcp: report
  cli: report
---
id: page.get
effect: read
inputSchema: {type: object, properties: {theme: string}}
outputSchema: {type: object, required: [etag], properties: {etag: string, theme: string}}
bindings:
  rest:
    method: GET
    path: /page
    fields: {theme: {in: cookie}}
    responseFields: {etag: {in: header, name: ETag}}
  cli: page get
---
id: page.put
use: [write]
inputSchema: {type: object, properties: {if_match: string}}
errors: [precondition_failed]
bindings:
  rest: {method: PUT, path: /page, fields: {if_match: {in: header, name: If-Match}}}
---
id: refuse
effect: read
inputSchema: {type: object, properties: {code: string, status: integer}}
errors: [refusal, plain_words]
bindings: {rest: GET /refuse, mcp: refuse, cli: refuse}
---
id: flow
description: Counts, without end unless it has a `count`.
effect: read
stream: true
scopes: [depot]
inputSchema: Flow
outputSchema: Tick
errors: [not_found]
bindings: {rest: GET /flow, mcp: flow, cli: flow}
---
id: audit
effect: read
scopes: [depot]
anyScopes: [[read, issues], [admin]]
bindings: {rest: GET /audit, mcp: audit}
