# Another's API, for `import --guard`.
openapi: 3.1.0
info: {title: Pantry, version: "1"}
servers: [{url: "https://api.pantry.example/v1"}]
security: [{header: []}]
components:
  securitySchemes:
    header: {type: apiKey, in: header, name: X-Api-Key}
    query: {type: apiKey, in: query, name: key}
    oauth: {type: oauth2, flows: {}}
paths:
  /status:
    get: {operationId: getStatus, summary: Status., tags: [misc], security: [], responses: {"200": {description: Fine.}}}
  /files/{filePath}:
    get:
      operationId: getFile
      summary: A file.
      tags: [misc]
      security: [{query: []}]
      parameters: [{name: filePath, in: path, required: true, schema: {type: string}}]
      responses: {"200": {description: Fine.}}
  /jars:
    post:
      operationId: addJar
      summary: Add a jar.
      tags: [jars]
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}, size: {type: integer}}}
      responses: {"201": {description: Added.}}
  /jars/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post:
      operationId: updateJar
      summary: Change a jar.
      tags: [jars]
      requestBody: {content: {application/json: {schema: {type: object, properties: {name: {type: string}, sealed: {type: boolean, default: false}}}}}}
      responses: {"204": {description: Changed.}}
  /jars/purge:
    post: {operationId: purgeJars, summary: Remove all., tags: [danger], responses: {"204": {description: Gone.}}}
  /jars/{id}:smash:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    post: {operationId: smashJar, summary: Smash one., tags: [danger], responses: {"204": {description: Gone.}}}
  /payments:
    post:
      operationId: pay
      summary: Pay.
      tags: [misc]
      security: [{oauth: [pay]}]
      servers: [{url: "https://pay.pantry.example/v3"}]
      parameters: [{name: Idempotency-Key, in: header, required: true, schema: {type: string}}]
      responses: {"204": {description: Paid.}}
  /chat:
    post:
      operationId: chat
      summary: Chat.
      tags: [misc]
      responses: {"200": {description: Words., content: {text/event-stream: {schema: {type: string}}}}}
