# What Swagger 2.0 spells in its own way.
swagger: "2.0"
info: {title: Forms, version: "1"}
basePath: /api/v1
consumes: [application/json]
produces: [application/json]
securityDefinitions:
  token: {type: apiKey, in: header, name: X-Token}
  user: {type: basic}
  oauth: {type: oauth2, flow: implicit, authorizationUrl: "https://example.com", scopes: {read: "", admin: ""}}
security: [{token: []}, {user: []}]
parameters:
  ids: {name: ids, in: query, type: array, items: {type: integer}}
responses:
  Missing: {description: Missing., schema: {$ref: "#/definitions/Failure"}}
definitions:
  Failure: {type: object, properties: {message: {type: string, x-nullable: true}}}
x-shared: {get: {operationId: shared, tags: [a]}}
paths:
  /shared: {$ref: "#/x-shared", parameters: [{name: extra, in: query, type: string}]}
  /list:
    get:
      operationId: list
      tags: [a]
      security: [{oauth: [read]}, {oauth: [admin]}]
      parameters:
        - $ref: "#/parameters/ids"
        - {name: many, in: query, type: array, collectionFormat: multi, items: {type: string}}
        - {name: tabs, in: query, type: array, collectionFormat: tsv, items: {type: string}}
      responses:
        "200": {description: All., schema: {type: array, items: {type: string}}, headers: {X-Total: {type: integer}}}
        "404": {$ref: "#/responses/Missing"}
  /upload:
    post:
      operationId: upload
      tags: [a]
      consumes: [multipart/form-data]
      produces: [image/png]
      parameters:
        - {name: file, in: formData, type: file, required: true}
        - {name: note, in: formData, type: string}
      responses: {"201": {description: Made., schema: {type: file}}}
  /render:
    post:
      operationId: render
      tags: [a]
      consumes: [text/plain]
      produces: [text/html]
      parameters: [{name: body, in: body, required: true, schema: {type: string}}]
      responses: {"200": {description: Done., schema: {type: string}}}
x-expected:
  /service/servers: [/api/v1]
  /service/auth: {scheme: any, any: [{scheme: header, header: X-Token, prefix: ""}, {scheme: basic}]}
  /a.list/anyScopes: [[read], [admin]]
  /a.list/bindings/rest/auth: {scheme: bearer}
  /a.list/bindings/rest/fields/ids/explode: false
  /a.list/bindings/rest/fields/many/in: query
  /a.list/bindings/rest/fields/tabs/style: tabDelimited
  /a.list/bindings/rest/responseFields/X-Total/in: header
  /a.list/errors: [not_found_failure]
  /errors/not_found_failure/dataSchema: {$ref: "#/$defs/Failure"}
  /a.upload/bindings/rest/encoding: multipart
  /a.upload/inputSchema/properties/file: {$ref: "#/$defs/ops.Artifact"}
  /a.upload/bindings/rest/responses: [{status: 201, encoding: raw, contentType: image/png}]
  /a.render/bindings/rest/encoding: text
  /a.render/bindings/rest/responses: [{status: 200, encoding: text, contentType: text/html}]
  /a.shared/bindings/rest/fields/extra/in: query
