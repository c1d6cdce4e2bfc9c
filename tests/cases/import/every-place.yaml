# Servers, credentials, styles and responses that the runtime's own fixture lacks.
id: styles
effect: read
inputSchema:
  type: object
  required: [at]
  properties:
    at: {type: object, properties: {x: integer}}
    pipes: {type: array, items: string}
    tabs: {type: array, items: string}
    deep: {type: object, additionalProperties: string}
    json: {type: array, items: integer}
    free: {type: object, additionalProperties: string}
    head: {type: object, properties: {x: integer}}
    crumb: {type: array, items: string}
outputSchema: {type: array, items: string}
pagination: {link: true}
bindings:
  rest:
    method: GET
    path: /styles/{at}
    server: https://other.example/v2
    auth: [{query: key}, {all: [basic, {cookie: session}]}]
    fields:
      pipes: {style: pipeDelimited}
      tabs: {style: tabDelimited}
      deep: {style: deepObject}
      json: {style: json}
      free: {style: plain}
      head: {in: header, style: plain, explode: false}
      crumb: {in: cookie, explode: false}
---
id: events
effect: read
stream: true
outputSchema: {type: object, required: [data], properties: {event: string, data: string}}
bindings:
  rest: {method: GET, path: /events, server: /, responses: [{encoding: event}]}
---
id: table
effect: read
outputSchema:
  type: object
  properties: {rows: {type: array, items: string}, csv: string, pdf: ops.Artifact, session: string}
bindings:
  rest:
    method: GET
    path: /table
    responseFields: {session: {in: cookie, name: s, attributes: Max-Age=60}}
    responses:
      - {body: rows, contentType: [application/json, application/xml]}
      - {body: csv, encoding: text, contentType: text/csv}
      - {body: pdf, encoding: raw, contentType: application/pdf}
---
id: away
effect: read
outputSchema: {type: object, required: [url], properties: {url: string}}
bindings:
  rest: {method: GET, path: /away, status: 307, responseFields: {url: {in: header, name: Location}}}
