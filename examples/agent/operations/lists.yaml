types:
  Quality: {type: string, enum: [sorted, unique, lower_case]}
  Report:
    type: object
    required: [log, spent]
    properties:
      log: {type: array, items: string}
      spent: {type: integer, description: The credits that the tools have cost.}
errors:
  gave_up: {status: 422, title: The result did not pass its check within the limits, dataSchema: Report}
---
id: lists.tidy
description: Have a model tidy a list, and check its work. Each tool that it uses costs a credit.
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
inputSchema:
  type: object
  required: [list, request, expect]
  properties:
    list: {$ref: ops.Artifact, properties: {bytes: {maximum: 1000000}}}
    request: {type: string, maxLength: 500, description: What the model is asked to do.}
    expect: {type: array, items: Quality, description: What the check demands of the result.}
    budget: {type: integer, minimum: 0, maximum: 100, default: 5, description: The most credits to spend.}
    max_turns: {type: integer, minimum: 1, maximum: 50, default: 8, description: How often the model is asked.}
outputSchema:
  derive: Report
  required: [list]
  properties: {list: ops.Artifact}
errors: [gave_up]
bindings:
  rest: POST /v1/lists/tidy
  cli: lists tidy
