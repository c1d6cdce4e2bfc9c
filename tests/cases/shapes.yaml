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
- name: members-named-like-the-generated-ones
  schema:
    type: object
    required: ["", _]
    properties:
      {"": string, _: integer, __: boolean, extra: string, Extra: string, other: string, self: string, Self: string,
       super: string, gen: string, "r#type": string, type: string, "+1": integer, "-1": integer, "1": integer,
       $ref: string, "@id": string, "a{b}": string, é: string, É: string, "😀": string, default: string, new: string}
    additionalProperties: integer
  accept:
    - {"": a, _: 1, __: true, extra: b, Extra: c, other: d, self: e, Self: f, super: g, gen: h, "r#type": i, type: j,
       "+1": 1, "-1": 2, "1": 3, $ref: k, "@id": l, "a{b}": m, é: "n", É: o, "😀": p, default: q, new: r, more: 4}
- name: enums-of-every-kind
  schema:
    type: object
    properties:
      nullable: {type: [string, "null"], enum: [a, null]}
      unlisted: {type: [string, "null"], enum: [a]}
      mixed: {enum: [1, "1", true, "true", null, 1.5, [1], {a: 1}]}
      signed: {type: integer, enum: [-1, 1, 0, -9223372036854775808]}
      fractions: {type: number, enum: [0.5, 1, 1.5]}
      flag: {const: true}
      twice: {enum: [a, a]}
      cased: {type: string, enum: [a, A, "", " ", a_, _a, None, Some]}
      prefixed: {type: string, enum: [KIND_A, KIND_B, KIND_C]}
      unbounded: {anyOf: [{type: string, enum: [a, b]}, string]}
  accept:
    - {nullable: null, unlisted: a, mixed: "1", signed: -9223372036854775808, fractions: 0.5, flag: true, cased: "", unbounded: z}
    - {mixed: {a: 1}, fractions: 1, cased: _a, prefixed: KIND_B, unbounded: a}
    - {mixed: null, cased: None}
  reject: [{unlisted: null}, {flag: false}]
- name: tags-that-read-alike
  schema:
    oneOf:
      - {type: object, required: [$type], properties: {$type: {const: a.b}, n: integer}}
      - {type: object, required: [$type], properties: {$type: {const: a-b}, n: string}}
      - {type: object, required: [$type], properties: {$type: {const: ""}}, additionalProperties: number}
      - {type: object, required: [$type], properties: {$type: {const: Self}}, additionalProperties: false}
      - "null"
  accept: [{$type: a.b, n: 1}, {$type: a-b, n: x}, {$type: "", x: 1.5, y: 18446744073709551615}, {$type: Self}, null]
- name: unions-inside-unions
  types:
    Sum: {type: object, required: [op, of], properties: {op: {const: sum}, of: {type: array, items: Term}}}
    Negation: {type: object, required: [op, of], properties: {op: {const: not}, of: Term}}
    Compound: {oneOf: [Sum, Negation]}
    Term: {oneOf: [Compound, number, {type: string, format: uuid}, {type: array, prefixItems: [Term, Term], items: false, minItems: 2}]}
  schema: Term
  accept: [{op: not, of: {op: sum, of: [1, 2.5, [1, {op: not, of: 9007199254740993}]]}}]
- name: two-choices-at-once
  schema:
    allOf:
      - oneOf:
          - {type: object, required: [a], properties: {a: string}}
          - {type: object, required: [b], properties: {b: string}}
      - anyOf:
          - {type: object, required: [c], properties: {c: integer}}
          - {type: object, required: [d], properties: {d: integer}}
  accept: [{a: x, c: 1}, {b: x, c: 1, d: 2}]
- name: a-subtype-narrows-its-base
  types:
    Vehicle: {type: object, properties: {wheels: number, owner: {type: [object, "null"], properties: {name: string}}, tow: Truck}}
    Truck: {allOf: [Vehicle, {required: [wheels], properties: {wheels: integer, owner: {type: object, properties: {licence: string}}}}]}
  schema: {allOf: [Truck], properties: {load: string}, unevaluatedProperties: false}
  accept: [{wheels: 6, owner: {name: a, licence: b}, load: c, tow: {wheels: 4, owner: {licence: d}}}]
- name: lists-of-every-kind
  schema:
    type: object
    properties:
      unique: {type: array, uniqueItems: true, items: string}
      fixed: {type: array, items: integer, minItems: 40, maxItems: 40}
      none: {type: array, maxItems: 0}
      single: {type: array, prefixItems: [string], minItems: 1, items: false}
      short: {type: array, prefixItems: [string, integer]}
      long:
        type: array
        prefixItems: [integer, integer, integer, integer, integer, integer, integer, integer, integer, integer, integer, integer, string]
        minItems: 13
        items: false
      deep: {type: array, items: {type: [array, "null"], items: {type: object, additionalProperties: {type: array, items: {type: [object, "null"], additionalProperties: {type: array, items: {type: [string, "null"]}}}}}}}
      either: {anyOf: [{type: array, items: integer}, {type: array, items: string}]}
  accept:
    - {unique: [b, a], none: [], single: [a], short: [a], long: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, m], either: [a]}
    - {short: [a, 1, true], deep: [null, [{a: [null, {b: [null, c]}]}]], either: []}
- name: formats-in-a-union
  schema:
    type: object
    properties:
      when: {anyOf: [{type: string, format: date}, {type: string, format: date-time}, {const: never}]}
      keyed: {type: object, propertyNames: {format: uuid}, additionalProperties: {type: string, format: date}}
      small: {type: integer, format: int8}
      single: {type: number, format: float}
      quoted: {type: string, format: int64}
      listed: {type: string, format: date, enum: ["2020-01-01"]}
  accept:
    - {when: "2024-02-29", keyed: {123e4567-e89b-12d3-a456-426614174000: "0001-01-01"}, single: 0.1234567890123, quoted: "12"}
    - {when: "2024-02-29T01:02:03+05:45", small: 5, listed: "2020-01-01"}
    - {when: never}
- name: a-member-that-must-be-absent
  schema:
    oneOf:
      - {type: object, properties: {a: string, b: false}, required: [a]}
      - {type: object, properties: {b: string, a: {not: {}}}, required: [b]}
      - {type: object, additionalProperties: false}
  accept: [{a: x}, {b: x}, {}]
  reject: [{a: x, b: x}]
- name: types-named-like-what-the-crate-imports
  types:
    Map: {type: object, additionalProperties: BTreeMap}
    BTreeMap: {type: object, properties: {n: Number, u: Uuid, f: From, c: Context, p: Problem, s: str, i: i64, d: Debug}}
    Number: {type: string, enum: [one]}
    Uuid: {type: string, format: uuid}
    From: {oneOf: [string, integer]}
    Context: {type: object, properties: {a: string}}
    Problem: {type: object, properties: {a: string}}
    str: string
    i64: boolean
    Debug: {type: [integer, "null"], deprecated: true}
  schema: Map
  accept: [{k: {n: one, f: 1, c: {a: x}, p: {}, s: x, i: true, d: null}}]
