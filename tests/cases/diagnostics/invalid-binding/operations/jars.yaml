id: jars.list
effect: read
inputSchema:
  type: object
  properties:
    shelf: string
bindings:
  rest: {method: GET, path: /jars, body: shelf}
