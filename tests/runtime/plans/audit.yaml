id: audit
description: A read that needs a scope, with many shapes to bind from and to.
effect: read
workflow: true
scopes: [audit]
inputSchema:
  type: object
  required: [count]
  properties:
    count: {type: integer, maximum: 2}
    label: string
    state: {type: string, enum: [open, shut]}
    counts: {type: array, items: integer}
    owner: {type: object, required: [id], properties: {id: integer}}
outputSchema:
  type: object
  required: [run]
  properties:
    run: integer
    note: {type: [string, "null"]}
    colour: {type: string, enum: [red, blue]}
    names: {type: array, items: string}
    clerk: {type: object, required: [id], properties: {id: string}}
    shelf: {type: object, required: [row], properties: {row: integer}}
bindings: {rest: POST /audit, mcp: audit, cli: audit}
