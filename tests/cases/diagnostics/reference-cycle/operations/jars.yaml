types:
  Jar: {allOf: [Pot]}
  Pot: {anyOf: [Jar, string]}
