id: jars.list
effect: read
outputSchema:
  $ref: ../types/jar.yaml
bindings:
  rest: GET /jars
