id: jars.list
effect: read
inputSchema:
  properties:
    limit: {type: integer, maximum: 100, default: 500}
bindings:
  rest: GET /jars
