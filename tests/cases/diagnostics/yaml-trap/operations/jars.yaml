id: jars.list
effect: read
outputSchema:
  type: [string, null]
bindings:
  rest: GET /jars
