# The forms of docs/http.md, for the SDK's tests and the console's. Both `opgen mock` and servers
# that are written by hand answer them.
types:
  Point: {type: object, properties: {x: integer, y: string}}
  Ints: {type: array, items: integer}
errors:
  api_error:
    status: 400
    covers: 4XX
    title: Client error
    contentType: application/json
    dataSchema: {type: object, required: [reason], properties: {reason: string}}
  gone: {status: 410, title: Gone, contentType: text/plain, dataSchema: string}
---
id: send.parts
effect: read
inputSchema:
  type: object
  properties:
    files: {type: array, items: ops.Artifact}
    note: string
    ids: Ints
    at: Point
    cover: {type: object, properties: {image: ops.Artifact}}
examples: [{input: {}}]
bindings:
  rest: {method: POST, path: /parts, contentType: [application/json, multipart/form-data]}
  cli: send parts
---
id: send.raw
effect: read
inputSchema: {type: object, required: [file], properties: {file: ops.Artifact}}
examples: [{input: {file: {id: artifact_one}}}]
bindings:
  rest: {method: PUT, path: /raw, encoding: raw, body: file, contentType: [image/png, "image/*"]}
  cli: send raw
---
id: send.text
effect: read
inputSchema: {type: object, required: [text], properties: {text: string}}
outputSchema: string
examples:
  - {input: {text: other}, output: unknown}
  - {input: {text: "é\n1"}, output: "<p>é</p>"}
bindings:
  rest:
    method: POST
    path: /text
    encoding: text
    body: text
    responses: [{encoding: text, contentType: text/html}]
  cli: send text
---
id: send.styles
effect: read
inputSchema:
  type: object
  properties:
    key: Point
    spread: Point
    joined: Point
    pipes: {type: array, items: string}
    deep: {type: object, additionalProperties: true}
    json: {}
    header: Point
    theme: string
    seen: Ints
  required: [key]
bindings:
  rest:
    method: POST
    path: /styles/{key}
    fields:
      key: {in: path, style: plain}
      spread: {in: query, style: plain}
      joined: {in: query, style: plain, explode: false}
      pipes: {in: query, style: pipeDelimited}
      deep: {in: query, style: deepObject}
      json: {in: query, style: json}
      header: {in: header, name: X-At, style: plain, explode: false}
      theme: {in: cookie}
      seen: {in: cookie}
  cli: send styles
---
id: reports.get
effect: read
inputSchema: {type: object, required: [id], properties: {id: string, theme: string}}
outputSchema:
  type: object
  required: [status]
  properties:
    status: {type: integer, enum: [200, 202, 302]}
    report: ops.Artifact
    ticket: Point
    url: string
    visit: string
errors: [api_error, gone]
examples:
  - input: {id: ready}
    output: {status: 200, report: {id: artifact_report, label: report.html, mediaType: text/html}}
  - {input: {id: later, theme: "a b;é"}, output: {status: 202, ticket: {x: 1}, visit: "50% é+"}}
  - {input: {id: moved}, output: {status: 302, url: /elsewhere}}
  - {input: {id: wrong}, error: api_error, data: {reason: wrong}}
bindings:
  rest:
    method: GET
    path: /reports/{id}
    fields: {theme: {in: cookie}}
    responseFields:
      status: {in: status}
      url: {in: header, name: Location}
      visit: {in: cookie}
    responses:
      - {status: 200, encoding: raw, body: report}
      - {status: 202, body: ticket}
      - {status: 302}
---
id: reports.list
effect: read
outputSchema: Ints
pagination: {link: true}
bindings:
  rest: {method: GET, path: /reports, auth: {query: key}}
---
id: reports.elsewhere
effect: read
outputSchema: string
examples: [{input: {}, output: here}]
bindings:
  rest: {method: GET, path: /elsewhere, server: "http://127.0.0.1:2/up", auth: {header: X-Own}}
---
id: feed.points
effect: read
stream: true
outputSchema: Point
examples:
  - {input: {}, output: {x: 1}}
  - {input: {}, output: {x: 2}}
bindings: {rest: GET /points}
---
id: feed.events
effect: read
stream: true
outputSchema:
  type: object
  required: [data]
  properties: {event: string, id: string, data: string, retry: integer}
bindings:
  rest: {method: GET, path: /events, responses: [{encoding: event}]}
---
id: feed.guarded
effect: read
anyScopes: [[read, issues], [admin]]
bindings: {rest: GET /guarded}
