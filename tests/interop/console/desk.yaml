types:
  Note:
    type: object
    required: [text]
    properties:
      text: {type: string, maxLength: 200, description: <b>What</b> it says.}
      replies: {type: array, items: Note}
errors:
  sold_out:
    status: 409
    title: <i>Nothing</i> is left
traits:
  keyed:
    effect: mutation
    idempotency: required
    task: immediate
    approval: never
    programmatic: direct_only
    destructive: false
    workflow: true
    inputSchema:
      type: object
      properties:
        text: {type: string, description: "`lose` makes the upstream hang up."}
    outputSchema: {type: object, additionalProperties: true}
---
id: orders.pay
description: Pays for an order.
use: [keyed]
cost: 5
bindings: {rest: POST /pay, mcp: pay, cli: orders pay}
---
id: orders.buy
description: Buys something, once a person has agreed.
use: [keyed]
approval: policy_may_require
cost: 20
bindings: {rest: POST /buy, mcp: buy, cli: orders buy}
---
id: orders.ship
description: Ships an order, once a person has agreed.
use: [keyed]
task: durable
approval: policy_may_require
cost: 8
bindings: {rest: POST /ship, mcp: ship, cli: orders ship}
---
id: orders.wipe
description: Removes every order. Its record does not say that it is harmless.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
workflow: true
inputSchema: {type: object, properties: {text: string}}
outputSchema: {type: object, additionalProperties: true}
bindings: {rest: POST /wipe}
---
id: notes.save_all
description: Saves <script>alert(1)</script> a `note`.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
destructive: false
cost: 1
scopes: [notes]
rateLimit: 900/m
errors: [sold_out]
inputSchema:
  type: object
  required: [folder]
  properties:
    folder: {type: string, minLength: 1}
    query: string
    trace: string
    wait: string
    title: string
    code: {type: string, pattern: "^[A-Z]{3}$"}
    serial: {type: integer, exclusiveMinimum: 0, maximum: 18446744073709551615}
    size: {enum: [small, large], description: How big.}
    password: {type: string, writeOnly: true}
    vault:
      type: array
      items: {anyOf: [string, {type: object, properties: {pin: {type: integer, writeOnly: true}}}]}
    note: Note
    labels: {type: object, additionalProperties: string}
outputSchema: {type: object, additionalProperties: true, properties: {saved: boolean}}
examples:
  - input: {folder: "it's $(echo mine) `id`", title: "</code><img src=x>"}
    output: {saved: true}
  - input: {folder: full}
    error: sold_out
bindings:
  rest:
    method: PUT
    path: /notes/{folder}
    fields:
      query: {in: query}
      trace: {in: header, name: X-Trace}
  mcp: save_notes
  cli: notes save
---
id: photos.put
description: Takes a file as the body.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
destructive: false
inputSchema: {type: object, required: [photo], properties: {photo: ops.Artifact}}
bindings:
  rest: {method: PUT, path: /photo, encoding: raw, body: photo, contentType: image/*}
  cli: photos put
---
id: photos.post
description: Takes a file as a part.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
destructive: false
inputSchema: {type: object, required: [photo], properties: {photo: ops.Artifact, note: Note}}
examples: [{input: {photo: {id: artifact_cat}, note: {text: 'a "cat"; @home'}}}]
bindings:
  rest: {method: POST, path: /photo, encoding: multipart}
  cli: photos post
