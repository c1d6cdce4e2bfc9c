traits:
  guarded:
    effect: mutation
    idempotency: required
    task: immediate
    approval: policy_may_require
    programmatic: direct_only
    description: A test's.
    cost: 5
    workflow: true
    inputSchema:
      type: object
      required: [cents]
      properties:
        cents: integer
        currency: {type: string, default: EUR}
        express: {type: boolean, default: false}
        note: string
    outputSchema: {type: object, properties: {cents: integer}}
    rules:
      deny: [{if: "input.currency != 'EUR'", reason: Only euros are refunded.}]
      hold: "caller.kind == 'agent' && input.cents > 5000"
      price: "input.express ? 20 : 5"
---
id: refund
use: [guarded]
rules:
  deny: [{if: "caller.tenant == 'frozen' && !('thaw' in caller.scopes)", reason: The tenant is frozen.}]
bindings: {rest: POST /refund, mcp: refund, cli: refund}
---
id: refundLater
use: [guarded]
task: durable
bindings: {rest: POST /later}
---
id: limited
use: [guarded]
rateLimit: 3/h
bindings: {rest: POST /limited, mcp: limited, cli: limited}
---
id: paced
use: [guarded]
rateLimit: 1/s
bindings: {rest: POST /paced}
---
id: look
effect: read
rateLimit: 2/d
outputSchema: {type: object}
bindings: {rest: GET /look}
