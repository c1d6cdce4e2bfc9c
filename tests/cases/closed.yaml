# With `unknownMembers: refuse`: an input field's schema, and values that it admits and refuses.
- schema: {properties: {a: string}}
  admits: [{a: x}, {}, 1]
  refuses: [{b: 1}]
- schema: object
  admits: [{}]
  refuses: [{b: 1}]
- schema: {type: object, required: [b]}
  admits: [{b: {c: 1}}]
  refuses: [{b: 1, c: 1}]
- schema: {}
  admits: [{b: {c: 1}}]
- schema: {properties: {a: Point}, additionalProperties: true}
  admits: [{b: {c: 1}, a: {x: 1}}]
  refuses: [{a: {z: 1}}]
- schema: {additionalProperties: Point}
  admits: [{any: {x: 1}}]
  refuses: [{any: {z: 1}}]
- schema: {patternProperties: {"^p": Point}}
  admits: [{p1: {x: 1}}]
  refuses: [{q: 1}, {p1: {z: 1}}]
- schema: {type: array, items: Point, prefixItems: [Cat]}
  admits: [[{kind: cat}, {x: 1}]]
  refuses: [[{kind: cat, x: 1}], [{kind: cat}, {z: 1}]]
- schema: {anyOf: [Point, "null", {type: array, items: Point}]}
  admits: [null, {x: 1}, [{x: 1}]]
  refuses: [{z: 1}, [{z: 1}]]
- schema: Tree
  admits: [{children: [{at: {x: 1}, children: []}]}]
  refuses: [{children: [{children: [{z: 1}]}]}, {children: [{at: {z: 1}}]}]
- schema: {type: object, enum: [{a: 1}]}
  admits: [{a: 1}]

# Unions: a variant takes no member of another, unless a value may be both.
- schema: {oneOf: [Cat, Dog]}
  admits: [{kind: dog, barks: true}]
  refuses: [{kind: cat, barks: true}]
- schema: {anyOf: [Cat, Dog]}
  admits: [{kind: dog, barks: true}]
  refuses: [{kind: cat, barks: true}]
- schema: {anyOf: [{required: [mail], properties: {mail: string}}, {required: [phone], properties: {phone: string}}]}
  admits: [{mail: a}, {mail: a, phone: b}]
  refuses: [{mail: a, fax: b}]
- schema: {properties: {name: string}, oneOf: [Cat, Dog]}
  admits: [{name: a, kind: dog, barks: true}]
  refuses: [{name: a, kind: dog, z: 1}]
- schema: {properties: {a: Point, b: string}, oneOf: [{required: [a]}, {required: [b]}]}
  admits: [{a: {x: 1}}]
  refuses: [{b: x, c: 1}, {a: {z: 1}}]

# Parts: what any of them names is named.
- schema: {allOf: [Point, {properties: {z: Point}}]}
  admits: [{x: 1, z: {y: 1}}]
  refuses: [{w: 1}, {z: {z: 1}}]
- schema: {$ref: Tree, properties: {name: string}}
  admits: [{name: a, children: [{at: {x: 1}}]}]
  refuses: [{z: 1}, {children: [{name: a}]}, {children: [{children: [{at: {z: 1}}]}]}]
- schema: {allOf: [{properties: {at: Point}}, {properties: {at: {properties: {z: integer}}}}]}
  admits: [{at: {x: 1, z: 1}}]
  refuses: [{at: {w: 1}}]
- schema:
    properties: {kind: string, at: Point}
    if: {properties: {kind: {const: far}}, required: [kind]}
    then: {properties: {at: {properties: {x: {minimum: 9}}}, miles: integer}}
  admits: [{kind: far, at: {x: 9, y: 1}, miles: 1}]
  refuses: [{kind: far, at: {x: 1}}, {at: {z: 1}}, {z: 1}]
- schema: {$ref: Point, unevaluatedProperties: true}
  admits: [{z: 1}]
