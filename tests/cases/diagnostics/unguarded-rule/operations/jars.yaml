id: jars.find
effect: read
inputSchema:
  required: [grams]
  properties: {grams: integer, flavour: string}
rules:
  deny:
    - if: input.flavour == 'plum'
      reason: There is no such jar.
bindings:
  rest: GET /jars
