# More schemas in the form of schemas.yaml. `variants` names the Rust variant of each accepted value.
- name: told-apart-by-a-constraint
  schema:
    oneOf:
      - {type: object, required: [watts], properties: {watts: {type: integer, minimum: 0}}}
      - {type: object, required: [lumens], properties: {lumens: integer}}
  accept: [{watts: 1}, {lumens: 3}, {watts: -1, lumens: 3}]
  variants: [Watts, Lumens, Other]
- name: tagged-by-an-integer
  types:
    Kind: {type: integer, oneOf: [{const: 1}, {const: 2}, {const: 5000000000}]}
    Button: {type: object, required: [type], properties: {type: {$ref: Kind, enum: [1]}, label: string}}
    Menu: {type: object, required: [type], properties: {type: {allOf: [Kind], enum: [2, 5000000000]}, label: string}}
  schema: {oneOf: [Button, Menu]}
  accept: [{type: 1, label: a}, {type: 2, label: a}, {type: 5000000000}]
  variants: [Button, Menu, Menu]
  reject: [{type: 3}]
- name: one-of-each-type
  schema: {type: [boolean, integer, string, array, object], items: string, properties: {a: string}}
  accept: [true, 1, x, [x], [], {a: x}, {}]
  variants: [Boolean, Integer, String, List, List, Object, Object]
- name: members-beside-a-choice
  schema:
    type: object
    required: [id]
    properties: {id: string}
    oneOf:
      - {required: [state], properties: {state: {const: open}, since: integer}}
      - {required: [state], properties: {state: {const: shut}, by: string}}
  accept: [{id: a, state: open, since: 1}, {id: a, state: shut, by: b}]
  variants: [Open, Shut]
- name: members-with-no-type
  schema: {properties: {a: string}}
  accept: [{a: x}, [], [x], 7]
  variants: [Object, Other, Other, Other]
- name: member-declared-by-a-condition
  schema:
    type: object
    properties: {kind: string, inner: {type: object, properties: {a: string}}}
    if: {properties: {kind: {const: x}}}
    then: {properties: {more: integer, inner: {properties: {b: string}}}}
  accept: [{kind: x, more: 1, inner: {a: p, b: q}}]
- name: other-members
  schema:
    type: object
    required: [undeclared]
    properties: {extra: string, map: {type: object, patternProperties: {"^x": integer}, additionalProperties: false}}
    additionalProperties: true
  accept: [{undeclared: null, extra: e, map: {x1: 1}, more: {deep: [18446744073709551615]}}]
- name: contains-itself
  types:
    Nest: {type: array, items: Nest}
    Json: {anyOf: [string, "null", {type: array, items: Json}, {type: object, additionalProperties: Json}]}
    Link: Cell
    Cell: {type: [array, "null"], prefixItems: [integer, Link], minItems: 2, items: false}
    Next: Node
    Node: {type: [object, "null"], required: [next], properties: {next: Next}}
  schema: {type: object, properties: {nest: Nest, json: Json, cell: Link, node: Node}}
  accept: [{nest: [[], [[]]], json: {a: [null, x]}, cell: [1, [2, null]], node: {next: {next: null}}}]
- name: numbers
  schema:
    type: object
    properties:
      any: number
      float: {type: number, format: double}
      wide: {type: integer, maximum: 18446744073709551615}
      signed: integer
  accept: [{any: 9007199254740993, float: 0.1, wide: 18446744073709551615}, {any: 1.5, float: 2, wide: -1}]
  reject: [{signed: 9223372036854775808}]
- name: null-and-anything
  schema: {type: object, required: [a, b], properties: {a: true, b: "null", c: {}, d: "null"}}
  accept: [{a: null, b: null}, {a: {x: 1}, b: null, c: null, d: null}]
- name: text-that-is-no-code
  schema:
    description: "See https://example.com/a_b, `x`, ``y``, `z\n- item\ngoes on\n# head\n1. one\n\u202e\t[a]: b\n*/ \\"
    type: string
    enum: ["\"", "\\", "\01", "\u202e", "日本", "1.5", "15", Self, "a\nb"]
  accept: ["\"", "\\", "\01", "\u202e", "日本", "1.5", "15", Self, "a\nb"]
- name: the-users-own-types
  types:
    Address: {type: string, format: ipv4}
  schema: {type: object, properties: {four: Address, six: {type: string, format: ipv6}}}
  accept: [{four: 127.0.0.1, six: "::1"}]
  reject: [{four: x}]
