id: jars.list
effect: read
outputSchema:
  type: object
  additionalProperties: string
  propertyNames: {pattern: '^[a-z]+$'}
bindings:
  rest: GET /jars
