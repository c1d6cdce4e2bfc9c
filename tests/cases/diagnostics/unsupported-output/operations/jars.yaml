id: jars.list
effect: read
bindings:
  rest: GET /jars
