id: jars.list
effect: read
bindings:
  rest: GET /jars
  mcp: list_jars
  cli: jars list
