id: jars.version
effect: read
outputSchema: {type: string, enum: [1.0, latest]}
bindings:
  rest: GET /version
