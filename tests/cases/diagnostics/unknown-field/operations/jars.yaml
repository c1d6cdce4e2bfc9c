id: jars.list
effect: read
inputSchema:
  type: object
  properties:
    shelf: string
bindings:
  rest: GET /jars
  cli: jars list <shelve>
