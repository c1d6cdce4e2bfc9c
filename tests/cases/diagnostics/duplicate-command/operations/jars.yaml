id: jars.list
effect: read
bindings:
  rest: GET /jars
  cli: jars
---
id: jars.count
effect: read
bindings:
  rest: GET /count
  cli: jars count
