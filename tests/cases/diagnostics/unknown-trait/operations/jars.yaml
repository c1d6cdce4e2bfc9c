traits:
  paged: {scopes: [jars]}
---
id: jars.list
effect: read
use: [pages]
bindings:
  rest: GET /jars
