# An OpenAPI 3.0 document with one of each thing that an import must respell, mend or skip.
openapi: 3.0.3
info: {title: Jam Cellar API, version: 2}
servers:
  - {url: "https://{region}.example.com/v1", variables: {region: {default: eu}}}
  - url: /relative
security: [{key: []}]
paths:
  /jars:
    get:
      operationId: listJars
      tags: [jars]
      summary: List jars
      security: []
      parameters:
        - {name: "made<", in: query, schema: {type: string, format: date}}
        - {name: sizes, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: kinds, in: query, style: pipeDelimited, schema: {type: array, items: {type: string}}}
        - {name: page, in: query, schema: {type: object, properties: {limit: {type: integer, default: ten}}}}
        - {name: where, in: query, style: deepObject, schema: {type: object, additionalProperties: {type: string}}}
        - {name: X-Key, in: header, schema: {type: string}}
        - {name: X-Trace, in: header, schema: {type: string, pattern: "(?i)x"}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses:
        200:
          description: Jars.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Jar"}}
              examples:
                good: {value: [{id: 1, name: plum}]}
                bad: {value: [{id: one, name: plum}]}
    post:
      operationId: create jar
      tags: [jars]
      description: |
        Fills a jar.

        It keeps: for a year.
      security: [{key: ["jars:write"]}]
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Jar"}}
          application/xml: {schema: {$ref: "#/components/schemas/Jar"}}
      responses:
        202: {description: Later.}
        201: {description: Made., content: {application/json: {schema: {$ref: "#/components/schemas/Jar"}}}}
        409: {description: Taken.}
        422: {$ref: "#/components/responses/Failure"}
  /jars/{name}:
    patch:
      operationId: updateJar
      tags: [jars]
      description: Change a jar.
      requestBody:
        required: true
        content:
          application/merge-patch+json: {schema: {$ref: "#/components/schemas/Jar"}}
      responses: {200: {description: Done.}}
  /jars/{other}:
    patch: {operationId: updateJar, tags: [jars], description: Again., responses: {204: {description: Done.}}}
  /jars/{id}/lids:
    parameters:
      - {name: id, in: path, required: true, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
    put:
      description: Replace the lids.
      x-opgen: {idempotency: required, approval: policy_may_require, task: immediate, programmatic: bounded}
      parameters: [{name: Idempotency-Key, in: header, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Lid"}}}}
      responses:
        default: {description: Lids., content: {"*/*": {schema: {$ref: "#/components/schemas/Odd"}}}}
  /shelves:
    post:
      operationId: con
      tags: [ops]
      description: Add a shelf.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, additionalProperties: false, properties: {rows: {type: array, items: {type: string}}}}
            encoding: {rows: {explode: false}}
      responses: {204: {description: Done.}}
  /photos:
    post:
      requestBody: {content: {multipart/form-data: {schema: {type: object}}}}
      responses: {204: {description: Done.}}
    get: {responses: {200: {description: A photo., content: {image/png: {}}}}}
    put: {responses: {303: {description: Elsewhere.}}}
    trace: {responses: {204: {description: Done.}}}
  /labels:
    get: {responses: {200: {description: Lost., content: {application/json: {schema: {$ref: "#/components/schemas/Lost"}}}}}}
    post: {responses: {200: {$ref: "https://example.com/other.yaml#/Label"}}}
components:
  securitySchemes:
    other: {type: http, scheme: basic}
    key: {type: apiKey, in: header, name: X-Key}
  responses:
    Failure: {description: Failed., content: {application/json: {schema: {type: string}}}}
  schemas:
    Jar:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, example: 5}
        sealed: {type: boolean, default: true}
        fruit: {type: string, enum: [plum, "no"], nullable: true}
        note: {allOf: [{$ref: "#/components/schemas/string"}], nullable: true, description: Free text.}
    string: {type: string, maxLength: 200, colour: red}
    Lid:
      type: object
      properties: {kind: {type: string}}
      oneOf: [{$ref: "#/components/schemas/Screw"}, {$ref: "#/components/schemas/Cork"}]
      discriminator: {propertyName: kind, mapping: {screw: "#/components/schemas/Screw"}}
    Screw: {allOf: [{$ref: "#/components/schemas/Lid"}, {properties: {turns: {type: integer}}}]}
    Cork: {allOf: [{$ref: "#/components/schemas/Lid"}, {properties: {waxed: {type: boolean}}}]}
    Odd:
      type: object
      required: [next, missing]
      additionalProperties: false
      properties:
        next: {$ref: "#/components/schemas/Odd"}
        none: {type: string, enum: []}
        crossed: {type: integer, minimum: 5, maximum: 1}
        old: {type: object, properties: {a: {type: string, required: true}}}
        either: {anyOf: [{$ref: "#/components/schemas/Odd/properties/old"}, {nullable: true}]}
    Lost: {type: array, items: {$ref: "#/components/schemas/Nowhere"}}
