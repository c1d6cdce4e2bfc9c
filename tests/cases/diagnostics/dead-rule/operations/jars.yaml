id: jars.find
effect: read
inputSchema:
  required: [grams]
  properties: {grams: integer, flavour: string}
rules:
  deny:
    - if: input.grams > 500 && input.grams < 100
      reason: There is no such jar.
bindings:
  rest: GET /jars
