openapi: 3.0.3
info: {title: Shelf, version: 1.0.0}
security: [{key: []}]
paths:
  /books:
    get:
      operationId: listBooks
      summary: List the books of an author.
      parameters:
        - {name: author, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: The books.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Book"}}
    post:
      operationId: addBook
      summary: Put a book on the shelf.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Book"}
      responses:
        "201": {$ref: "#/components/responses/Book"}
  /books/{title}:
    get:
      operationId: getBook
      summary: Show one book.
      parameters:
        - {name: title, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Book"}
  /orders:
    post:
      operationId: orderBook
      summary: Buy a book.
      x-opgen: {cost: 5, idempotency: required}
      responses:
        "204": {description: Ordered.}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Shelf-Key}
  responses:
    Book:
      description: A book.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Book"}
  schemas:
    Book:
      type: object
      required: [title, author]
      properties:
        title: {type: string}
        author: {type: string}
