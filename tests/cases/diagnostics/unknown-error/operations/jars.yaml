id: jars.list
effect: read
errors: [not-found]
bindings:
  rest: GET /jars
