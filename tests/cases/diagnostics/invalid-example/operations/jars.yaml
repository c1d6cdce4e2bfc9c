id: jars.list
effect: read
inputSchema:
  type: object
  properties:
    shelf: string
examples:
  - input: {shelf: 3}
bindings:
  rest: GET /jars
