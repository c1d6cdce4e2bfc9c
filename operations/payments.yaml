id: payments.received
description: >-
  The payment provider's webhook, which raises a project's budget. It has no token, and is signed
  as Standard Webhooks says.
use: [write]
anonymous: true
inputSchema:
  type: object
  required: [project_id, credits]
  properties:
    tenant: string
    project_id: string
    caller: {type: string, minLength: 1, description: Who gets as many credits to spend.}
    credits: {type: integer, minimum: 1, maximum: 1000000}
  # The provider may add members.
  additionalProperties: true
errors: [forbidden, not_found]
examples:
  - input: {project_id: p1, credits: 100}
bindings:
  rest: {method: POST, path: /v1/webhooks/payments, rawBody: true}
  cli: {omit: Only the provider can sign it.}
