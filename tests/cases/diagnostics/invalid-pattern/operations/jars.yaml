id: jars.list
effect: read
outputSchema:
  type: string
  pattern: '^(jam|honey$'
bindings:
  rest: GET /jars
