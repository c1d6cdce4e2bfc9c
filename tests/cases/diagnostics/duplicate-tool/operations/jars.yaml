id: jars.list
effect: read
description: List the jars.
bindings:
  rest: GET /jars
  mcp: list
  cli: jars list
---
id: pots.list
effect: read
description: List the pots.
bindings:
  rest: GET /pots
  mcp: list
  cli: pots list
