id: jars.list
effect: read
inputSchema: {type: array, items: string}
bindings:
  rest: GET /jars
