types:
  Tree:
    type: object
    required: [name]
    properties:
      name: string
      children: {type: array, items: Tree}
  Payment:
    oneOf:
      - type: object
        required: [kind, number]
        properties: {kind: {const: card}, number: string}
      - type: object
        required: [kind, days]
        properties: {kind: {const: invoice}, days: integer}
---
id: things.save
description: Saves a <b>thing</b>. <img src=x onerror="alert(1)">
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
destructive: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: string
    trace: string
    serial: {type: integer, minimum: 0, maximum: 18446744073709551615}
    ratio: number
    note: {type: [string, "null"], description: "<script>alert(1)</script> Null removes it."}
    title: string
    password: {type: string, writeOnly: true}
    public: boolean
    level: {enum: [1, "1", "<i>high</i>"]}
    tags: {type: array, items: string}
    limits: {type: object, additionalProperties: integer}
    address:
      type: [object, "null"]
      required: [city]
      properties: {city: string, floor: {type: integer, default: 1}}
    payment: Payment
    pet:
      anyOf:
        - {type: object, properties: {kind: {const: cat}, name: string}}
        - {type: object, properties: {kind: {enum: [dog], default: dog, readOnly: true}, name: string}}
    removal:
      oneOf:
        - {type: object, required: [how], properties: {how: {const: soft}, purge: {const: true}}}
        - {type: object, required: [how], properties: {how: {const: hard}}}
    either: {type: [string, integer]}
    tree: Tree
    pair: {type: array, prefixItems: [string, integer]}
    anything: {}
outputSchema: {type: object, additionalProperties: true}
bindings:
  rest:
    method: PUT
    path: /things/{id}
    fields:
      trace: {in: header, name: X-Trace}
