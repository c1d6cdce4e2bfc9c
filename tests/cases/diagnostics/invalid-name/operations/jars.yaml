id: list jars
effect: read
bindings:
  rest: GET /jars
