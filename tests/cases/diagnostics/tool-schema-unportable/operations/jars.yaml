id: jars.list
effect: read
description: List the jars.
inputSchema:
  properties:
    filled<: string
bindings:
  rest: GET /jars
  mcp: list_jars
  cli: jars list
