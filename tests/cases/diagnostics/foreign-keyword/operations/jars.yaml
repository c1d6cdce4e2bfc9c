id: jars.list
effect: read
outputSchema:
  type: string
  nullable: true
bindings:
  rest: GET /jars
