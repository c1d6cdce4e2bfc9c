id: jars.list
effect: read
bindings:
  rest: GET /_ops/jars
