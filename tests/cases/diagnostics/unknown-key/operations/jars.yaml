id: jars.list
effect: read
aproval: never
bindings:
  rest: GET /jars
