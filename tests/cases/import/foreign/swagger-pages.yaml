swagger: "2.0"
paths:
  /list:
    get:
      operationId: list
      tags: [a]
      parameters: [{name: page, in: query, type: integer}]
      responses: {"200": {description: ok, schema: {type: array, items: {type: integer}}}}
    post: {operationId: add, tags: [a], parameters: [{name: note, in: formData, type: string}]}
