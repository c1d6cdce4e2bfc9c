id: jars.list
effect: read
outputSchema:
  anyOf:
    - {type: array, items: string}
    - {type: array, prefixItems: [integer, string]}
bindings:
  rest: GET /jars
