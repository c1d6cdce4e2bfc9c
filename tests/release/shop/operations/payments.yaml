id: payments.make
description: Pay.
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: direct_only
scopes: [pay]
cost: 10
inputSchema: {type: object, required: [cents], properties: {cents: integer}}
outputSchema: {type: object, required: [paid], properties: {paid: integer}}
examples: [{input: {cents: 1}, output: {paid: 1}}]
bindings: {rest: POST /payments, mcp: pay, cli: pay}
