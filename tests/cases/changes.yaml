# The worst class that `opgen diff` must report when a field's schema changes, as an input and as an output.
# `none` means that it reports nothing.
- {before: {type: string, maxLength: 9}, after: {type: string, maxLength: 5}, input: breaking, output: compatible}
- {before: {type: integer}, after: {type: number}, input: compatible, output: breaking}
- {before: {type: string, enum: [a, b]}, after: {type: string, enum: [a, b, c]}, input: compatible, output: risky}
- {before: {type: string, enum: [a, b]}, after: {type: string, enum: [b, a]}, input: none, output: none}
- {before: {type: string, const: a}, after: {type: string, enum: [a]}, input: none, output: none}
- {before: {type: [string, "null"]}, after: {anyOf: [{type: string}, {type: "null"}]}, input: none, output: none}
- before: {type: string, enum: [tea, cocoa]}
  after: {oneOf: [{type: string, enum: [tea, cocoa]}, {type: "null"}]}
  input: compatible
  output: breaking
- before: {type: object, properties: {a: {type: string}}}
  after: {type: object, required: [a], properties: {a: {type: string}}}
  input: breaking
  output: compatible
- {before: {type: string, pattern: "^a+$"}, after: {type: string, pattern: "^[ab]{2}$"}, input: breaking, output: breaking}
- {before: {type: string, pattern: "^a$"}, after: {type: string, pattern: "^.*$"}, input: compatible, output: breaking}
- {before: {type: string, pattern: '^\w{1,40}$'}, after: {type: string, pattern: '^[a-z]\d{2}$'}, input: breaking, output: compatible}
- {before: {type: string, pattern: '^\d+$'}, after: {type: string, pattern: "^[0-9][0-9]*$"}, input: compatible, output: compatible}
- {before: {type: string, pattern: "^é"}, after: {type: string, pattern: '^é[\s\S]*$'}, input: compatible, output: compatible}
- {before: {type: string, pattern: "^a"}, after: {type: string, pattern: "^(?=ab)a"}, input: risky, output: breaking}
- {before: {type: string, pattern: "^[ab]+$"}, after: {type: string, pattern: "^[ab]*a[ab]{30}$"}, input: risky, output: breaking}
- {before: {type: integer, format: int32}, after: {type: integer, format: int64}, input: compatible, output: risky}
- {before: {type: integer, format: int32}, after: integer, input: compatible, output: risky}
- {before: {type: integer, format: int32}, after: {type: integer, format: uint32}, input: compatible, output: risky}
- {before: {type: number, format: float}, after: {type: number, format: double}, input: compatible, output: risky}
- {before: {type: integer, format: int64}, after: {type: integer, format: int32}, input: compatible, output: compatible}
- {before: {type: integer, format: int64}, after: integer, input: compatible, output: compatible}

# Spellings.
- {before: {type: integer, minimum: 1}, after: {type: integer, exclusiveMinimum: 0}, input: none, output: none}
- {before: {type: number, enum: [1.0, 2]}, after: {enum: [2, 1]}, input: none, output: none}
- {before: {type: string, minLength: 0}, after: string, input: none, output: none}
- {before: {enum: [true, false]}, after: boolean, input: none, output: none}
- {before: {enum: [a, b]}, after: {oneOf: [{const: b}, {const: a}]}, input: none, output: none}
- {before: {type: string, minLength: 1, maxLength: 4}, after: {allOf: [{type: string, minLength: 1}, {maxLength: 4}]}, input: none, output: none}
- {before: {anyOf: [string, {enum: [a]}]}, after: {anyOf: [string, {enum: [a, b]}]}, input: none, output: none}
- {before: Cat, after: {type: object, required: [kind], properties: {kind: {enum: [cat]}}}, input: none, output: none}
- {before: {oneOf: [Cat, Dog]}, after: {anyOf: [Dog, Cat]}, input: none, output: none}
- {before: {anyOf: [Tree, "null"]}, after: {oneOf: ["null", Twin]}, input: none, output: none}
- before: {type: object, properties: {a: string}, additionalProperties: false}
  after: {allOf: [{type: object, properties: {a: string}}], unevaluatedProperties: false}
  input: none
  output: none

# Scalars.
- {before: string, after: integer, input: breaking, output: breaking}
- {before: string, after: {type: [string, "null"]}, input: compatible, output: breaking}
- {before: {enum: [a, b]}, after: {enum: [a]}, input: breaking, output: compatible}
- {before: {enum: [a, b]}, after: string, input: compatible, output: breaking}
- {before: {enum: [ab]}, after: {type: string, maxLength: 1}, input: breaking, output: breaking}
- {before: {const: true}, after: boolean, input: compatible, output: breaking}
- {before: {type: number, minimum: 0}, after: {type: number, exclusiveMinimum: 0}, input: breaking, output: compatible}
- {before: {type: integer, maximum: 9007199254740993}, after: {type: integer, maximum: 9007199254740992}, input: breaking, output: compatible}
- {before: {type: integer, minimum: 0}, after: {type: integer, minimum: 0, format: uint64}, input: compatible, output: breaking}
- {before: {type: integer, multipleOf: 2}, after: {type: integer, multipleOf: 4}, input: breaking, output: compatible}
- {before: string, after: {type: string, pattern: "^a"}, input: breaking, output: compatible}
- {before: {type: string, format: uuid}, after: string, input: compatible, output: breaking}
- {before: {type: string, format: date}, after: {type: string, format: date-time}, input: breaking, output: breaking}
- {before: string, after: {type: string, format: colour}, input: compatible, output: compatible}

# Notes.
- {before: string, after: {type: string, description: A name.}, input: compatible, output: compatible}
- {before: {type: integer, default: 1}, after: {type: integer, default: 2}, input: risky, output: risky}
- {before: {type: string, writeOnly: true}, after: string, input: weakened, output: compatible}

# Lists and objects.
- {before: {type: array, items: integer}, after: {type: array, items: number}, input: compatible, output: breaking}
- {before: {type: array, items: string}, after: {type: array, items: string, uniqueItems: true}, input: breaking, output: compatible}
- {before: {type: array, items: string}, after: {type: array, prefixItems: [{const: a}], items: string}, input: breaking, output: compatible}
- {before: {type: object, additionalProperties: integer}, after: {type: object, additionalProperties: number}, input: compatible, output: breaking}
- {before: {type: object, properties: {a: string}}, after: {type: object, properties: {a: string, b: string}}, input: risky, output: compatible}
- {before: {type: object, properties: {a: string, b: string}}, after: {type: object, properties: {a: string}}, input: breaking, output: breaking}
- before: {type: object, properties: {a: string}, additionalProperties: false}
  after: {type: object, properties: {a: string, b: string}, additionalProperties: false}
  input: compatible
  output: breaking
- before: {type: object, properties: {a: string}}
  after: {type: object, properties: {a: string}, additionalProperties: false}
  input: breaking
  output: compatible

# Unions, and what can't be decided.
- {before: {oneOf: [Cat, Dog]}, after: {oneOf: [Cat, Bird, Dog]}, input: compatible, output: risky}
- {before: {oneOf: [Cat, Dog]}, after: Dog, input: breaking, output: compatible}
- {before: Cat, after: {anyOf: [Cat, Tree]}, input: compatible, output: breaking}
- {before: {anyOf: [Cat, Tree]}, after: {oneOf: [Cat, Tree]}, input: risky, output: risky}
- {before: {type: string, not: {pattern: a}}, after: {type: string, not: {pattern: b}}, input: risky, output: risky}
- {before: string, after: {type: string, not: {const: a}}, input: breaking, output: compatible}
