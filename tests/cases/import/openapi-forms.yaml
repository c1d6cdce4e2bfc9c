# Bodies, responses and credentials as OpenAPI 3.2 has them.
openapi: 3.2.0
info: {title: Forms, version: "1"}
security: [{key: [], app: []}, {session: []}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    app: {type: apiKey, in: query, name: app}
    session: {type: apiKey, in: cookie, name: sid}
    digest: {type: http, scheme: digest}
    oauth: {type: oauth2, flows: {}}
    plain: {type: apiKey, in: header, name: authorization}
  pathItems:
    Shared: {get: {operationId: shared, tags: [a]}}
paths:
  /shared:
    $ref: "#/components/pathItems/Shared"
    parameters: [{name: extra, in: query, schema: {type: string}}]
    delete:
      operationId: beside
      tags: [a]
      security: [{oauth: [admin], plain: []}, {digest: []}]
      responses:
        "200": {headers: {X-N: {schema: {type: integer}}}}
        2XX: {headers: {X-N: {schema: {type: string}}}}
        3XX: {}
  /parts:
    post:
      operationId: parts
      tags: [a]
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {blank: {}, small: {type: string, format: binary, maxLength: 9}}}
            encoding: {blank: {contentType: image/png}}
    put:
      operationId: nameless
      tags: [a]
      requestBody: {content: {multipart/form-data: {schema: {type: string, format: binary}}}}
    patch:
      operationId: latin
      tags: [a]
      requestBody: {content: {"text/plain; charset=iso-8859-1": {}}}
  /lines:
    get:
      operationId: lines
      tags: [a]
      security: [{}, {session: []}]
      responses:
        "200": {content: {application/jsonl: {itemSchema: {type: integer}}}}
        4XX: {content: {application/json: {schema: {type: object}}}}
        default: {content: {text/plain: {schema: {type: string}}}}
  /events:
    get: {operationId: events, tags: [a], responses: {"200": {content: {text/event-stream: {}}}}}
  /blob:
    put:
      operationId: blob
      tags: [a]
      requestBody: {required: true, content: {image/png: {}, image/jpeg: {}}}
      responses: {"303": {description: There.}}
  /ban:
    delete:
      operationId: unban
      tags: [a]
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {}}}}}
  /table:
    get:
      operationId: table
      tags: [a]
      responses:
        "200": {content: {application/json: {schema: {type: object}}, text/csv: {schema: {type: string}}}}
  /v1/{name=shelves/*}:
    get: {operationId: shelf, tags: [a], parameters: [{name: name, in: path, schema: {type: string}}]}
  /v1/{name=shelves/*/books/*}:
    get: {operationId: book, tags: [a], parameters: [{name: name, in: path, schema: {type: string}}]}
x-expected:
  /service/auth/any/0/all/1: {scheme: query, query: app}
  /service/auth/any/1: {scheme: cookie, cookie: sid}
  /a.lines/anonymous: true
  /a.lines/stream: true
  /a.lines/outputSchema/type: integer
  /a.lines/errors: [client_error_body, other_error_body]
  /a.events/bindings/rest/responses/0/encoding: event
  /a.blob/bindings/rest/encoding: raw
  /a.blob/bindings/rest/contentType: [image/png, image/jpeg]
  /a.blob/bindings/rest/responseFields/Location/in: header
  /a.unban/bindings/rest/body: body
  /a.unban/outputSchema: {}
  /a.table/bindings/rest/responses/1/contentType: text/csv
  /a.shelf/bindings/rest/path: /v1/shelves/{shelvesId}
  /a.book/bindings/rest/path: /v1/shelves/{shelvesId}/books/{booksId}
  /a.shared/bindings/rest/fields/extra/in: query
  /a.beside/scopes: [admin]
  /a.beside/bindings/rest/auth: {scheme: bearer}
  /a.beside/outputSchema/properties/httpStatus/enum: [200, 201, 301, 302, 303, 307, 308]
  /a.beside/outputSchema/properties/X-N/anyOf/1: {type: string}
  /a.parts/inputSchema/properties/blank: {$ref: "#/$defs/ops.Artifact"}
  /a.parts/inputSchema/properties/small/properties/bytes: {maximum: 9}
  /a.nameless/inputSchema/required: [file]
  /a.latin/bindings/rest/contentType: text/plain; charset=utf-8
