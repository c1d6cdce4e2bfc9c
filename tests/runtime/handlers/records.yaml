types:
  Order:
    type: object
    properties: {mode: string, note: string}
  Sale:
    type: object
    required: [run]
    properties: {run: integer, password: string}
traits:
  sale:
    effect: mutation
    idempotency: required
    task: immediate
    approval: never
    programmatic: direct_only
    inputSchema: Order
    outputSchema: Sale
---
{id: pay, description: "Keyed and priced.", use: [sale], cost: 10, recover: true, workflow: true, bindings: {rest: POST /pay}}
---
{id: plain, description: "It has no recovery.", use: [sale], cost: 10, workflow: true, bindings: {rest: POST /plain}}
---
{id: buy, description: "It may be held.", use: [sale], cost: 10, recover: true, approval: policy_may_require, bindings: {rest: POST /buy}}
---
{id: build, description: "A task.", use: [sale], cost: 10, recover: true, task: durable, bindings: {rest: POST /build}}
---
{id: launch, description: "A task that may be held, with no recovery.", use: [sale], cost: 10, task: durable, approval: policy_may_require, bindings: {rest: POST /launch}}
---
{id: rotate, description: "Its output is a secret.", use: [sale], secret: true, recover: true, bindings: {rest: POST /rotate}}
---
{id: note, description: "Its key is optional.", use: [sale], idempotency: optional, bindings: {rest: POST /note}}
---
{id: jot, description: "It keeps no state.", use: [sale], idempotency: none, bindings: {rest: POST /jot}}
---
id: attach
description: It takes a file.
use: [sale]
inputSchema: {type: object, required: [file], properties: {file: ops.Artifact}}
bindings: {rest: POST /attach}
---
{id: look, description: A read., effect: read, bindings: {rest: POST /look}}
