id: jars.list
effect: read
deprecated: {use: jars.find}
bindings:
  rest: GET /jars
