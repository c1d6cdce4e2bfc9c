id: jars.list
effect: read
outputSchema:
  type: integer
  minimum: 10
  maximum: 1
bindings:
  rest: GET /jars
