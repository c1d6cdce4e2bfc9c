id: jars.list
effect: read
outputSchema:
  type: array
  items: string
  maxItems: 2.5
bindings:
  rest: GET /jars
