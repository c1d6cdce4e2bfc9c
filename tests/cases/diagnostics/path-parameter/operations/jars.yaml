id: jars.list
effect: read
inputSchema:
  type: object
  properties:
    shelf: string
bindings:
  rest: GET /shelves/{shelf}/jars
