id: ops.codeMode.token
description: >-
  Make a short-lived token for a program that an agent wrote. It acts for the same caller, as an
  agent, may call no `direct_only` operation, and ends when the token that made it does.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
secret: true
destructive: false
openWorld: false
inputSchema:
  type: object
  properties:
    maxCalls:
      type: integer
      minimum: 0
      maximum: 1000000
      default: 10
      description: How many calls of `bounded` operations it may make.
outputSchema:
  type: object
  required: [token]
  properties: {token: string}
bindings:
  rest: POST /_ops/code-mode/token
  mcp: {omit: A secret does not belong in a model's context.}
  cli: ops code-mode token
