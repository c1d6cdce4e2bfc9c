id: jars.list
effect: read
inputSchema:
  type: object
  properties:
    shelf: string
  required: [shelve]
bindings:
  rest: GET /jars
