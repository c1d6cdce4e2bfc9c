types:
  Jar: string
---
id: jars.list
effect: read
outputSchema: Jars
bindings:
  rest: GET /jars
