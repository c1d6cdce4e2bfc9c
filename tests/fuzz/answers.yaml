# Each way that an answer can come.
errors:
  refusal: {status: 400, covers: 4XX, title: Refused, contentType: application/json, dataSchema: object}
---
id: flow
effect: read
stream: true
outputSchema: {}
bindings: {rest: GET /flow}
---
id: events
effect: read
stream: true
outputSchema: object
bindings: {rest: {method: GET, path: /events, responses: [{encoding: event}]}}
---
id: report
effect: read
outputSchema:
  type: object
  properties: {status: integer, pdf: ops.Artifact, csv: string, json: {}, tags: {type: array, items: integer}, session: string}
errors: [refusal]
bindings:
  rest:
    method: GET
    path: /report
    responseFields: {status: {in: status}, tags: {in: header, name: X-Tags}, session: {in: cookie}}
    responses:
      - {status: 200, body: pdf, encoding: raw, contentType: application/pdf}
      - {status: 200, body: json}
      - {status: 202, body: csv, encoding: text, contentType: text/csv}
