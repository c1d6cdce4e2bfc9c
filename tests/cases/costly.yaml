# Types under which a small value could cost far too much. The compiler's tests, the server's tests
# and benches/measure/costly.py share them.
types:
  Expr:
    oneOf:
      - {type: object, required: [op, args], properties: {op: {const: and}, args: {type: array, items: Expr}}}
      - {type: object, required: [op, args], properties: {op: {const: or}, args: {type: array, items: Expr}}}
      - {type: object, required: [op, args], properties: {op: {const: not}, args: {type: array, items: Expr}}}
      - {type: object, required: [op, value], properties: {op: {const: eq}, value: integer}}
  Tree:
    anyOf:
      - {type: object, required: [name], properties: {name: string, child: Tree}}
      - {type: object, required: [id], properties: {id: integer, child: Tree}}
  Words: {type: array, items: string}
  Slugs: {type: array, maxItems: 10, items: Slug}
  Slug: {type: string, maxLength: 64, pattern: '^(?!-)([a-z0-9]+-?)+(?<!-)$'}
