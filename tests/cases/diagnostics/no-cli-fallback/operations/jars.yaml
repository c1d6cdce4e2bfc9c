id: jars.list
effect: read
description: List the jars.
bindings:
  rest: GET /jars
  mcp: list_jars
