types:
  Order:
    type: object
    properties:
      mode: {type: string, description: What the handler does.}
      amount: integer
      currency: {type: string, default: EUR}
      card: Card
  Card:
    oneOf:
      - {type: object, required: [pin], properties: {pin: {type: string, writeOnly: true}}}
      - {type: string}
  Sale:
    type: object
    required: [run]
    properties: {run: integer, password: string}
errors:
  declined: {status: 422, title: The card was declined}
---
id: pay
description: Keyed and priced.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
cost: 10
inputSchema: Order
outputSchema: Sale
errors: [declined]
bindings: {rest: POST /pay, mcp: pay, cli: pay}
---
id: buy
description: May be held for a person.
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: direct_only
cost: 10
inputSchema: Order
outputSchema: Sale
bindings: {rest: POST /buy, mcp: buy, cli: buy}
---
id: build
description: A task.
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
cost: 10
inputSchema: Order
outputSchema: Sale
errors: [declined]
bindings: {rest: POST /build, mcp: build, cli: build}
---
id: launch
description: A task that may be held for a person.
effect: mutation
idempotency: required
task: durable
approval: policy_may_require
programmatic: direct_only
cost: 10
inputSchema: Order
outputSchema: Sale
bindings: {rest: POST /launch, mcp: launch, cli: launch}
---
id: notify
description: A task with no key that may be held for a person.
effect: mutation
idempotency: none
task: durable
approval: policy_may_require
programmatic: direct_only
inputSchema: Order
outputSchema: Sale
bindings: {rest: POST /notify, mcp: notify, cli: notify}
---
id: rotate
description: Its output is a secret.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
secret: true
inputSchema: Order
outputSchema: Sale
bindings: {rest: POST /rotate, mcp: rotate, cli: rotate}
