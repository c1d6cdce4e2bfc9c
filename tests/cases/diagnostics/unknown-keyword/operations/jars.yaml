id: jars.list
effect: read
outputSchema:
  type: string
  maxLenght: 5
bindings:
  rest: GET /jars
