id: jars.get
effect: read
inputSchema: {required: [id], properties: {id: string}}
bindings:
  rest: GET /jars/{id}
---
id: jars.peek
effect: read
inputSchema: {required: [jar], properties: {jar: string}}
bindings:
  rest: GET /jars/{jar}
