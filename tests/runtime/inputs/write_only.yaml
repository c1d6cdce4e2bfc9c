# An input's schema, and inputs as they are shown. The test sends a secret for each `(hidden)`.
- schema:
    properties: {amount: integer, pin_note: string}
    patternProperties: {'^pin_\d$': {type: string, writeOnly: true}}
  shown: [{amount: 5, pin_note: n, pin_1: (hidden)}]
- schema:
    properties: {name: string, pin: string}
    patternProperties: {'^pin': {writeOnly: true}, '^x-': string}
    additionalProperties: {writeOnly: true}
  shown: [{name: n, pin: (hidden), x-note: n, other: (hidden)}]
- schema:
    properties:
      it:
        type: object
        allOf: [{properties: {name: string}, patternProperties: {'^x-': string}}]
        unevaluatedProperties: {writeOnly: true}
      list: {type: array, allOf: [{prefixItems: [string]}], unevaluatedItems: {writeOnly: true}}
  shown: [{it: {name: n, x-note: n, other: (hidden)}, list: [n, (hidden)]}]
- schema:
    properties:
      it:
        type: array
        contains: {required: [secret], properties: {value: {writeOnly: true}}}
  shown: [{it: [{value: n}, {secret: true, value: (hidden)}]}]
- schema:
    oneOf:
      - {required: [kind], properties: {kind: {const: plain}, value: string}}
      - {required: [kind], properties: {kind: {const: secret}, value: {type: string, writeOnly: true}}}
  shown: [{kind: plain, value: n}, {kind: secret, value: (hidden)}]
# A default selects the branch.
- schema:
    properties: {secret: {type: boolean, default: true}, value: string}
    if: {required: [secret], properties: {secret: {const: true}}}
    then: {properties: {value: {writeOnly: true}}}
  shown: [{secret: false, value: n}, {secret: true, value: (hidden)}, {value: (hidden)}]
- schema:
    properties: {user: string, value: string}
    dependentSchemas: {user: {properties: {value: {writeOnly: true}}}}
  shown: [{value: n}, {user: n, value: (hidden)}]
# The password is too short for its own branch, and the other one knows nothing of it.
- schema:
    properties:
      it:
        anyOf:
          - {type: object, required: [password], properties: {password: {type: string, minLength: 99, writeOnly: true}}}
          - {type: object, required: [user], properties: {user: string}}
  shown: [{it: {user: n, password: (hidden)}}]
- schema: {writeOnly: true, properties: {user: string, password: string}}
  shown: [{user: (hidden), password: (hidden)}]
