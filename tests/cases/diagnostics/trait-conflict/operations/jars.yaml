traits:
  quick: {task: immediate}
  slow: {task: durable}
---
id: jars.list
effect: read
use: [quick, slow]
bindings:
  rest: GET /jars
