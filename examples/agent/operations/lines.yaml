types:
  Edited:
    type: object
    required: [file]
    properties: {file: ops.Artifact}
traits:
  # Only the application's own agent gets these as tools.
  tool:
    effect: mutation
    idempotency: required
    task: immediate
    approval: never
    programmatic: direct_only
    stage: agentic
    cost: 1
    inputSchema:
      type: object
      required: [file]
      properties:
        file: {$ref: ops.Artifact, properties: {bytes: {maximum: 1000000}}}
    outputSchema: Edited
    examples:
      - {input: {file: {id: artifact_list}}, output: {file: {id: artifact_edited}}}
---
id: lines.sort
description: Sort the lines of a file from A to Z.
use: [tool]
bindings: {rest: POST /v1/lines/sort}
---
id: lines.deduplicate
description: Remove repeated lines from a file.
use: [tool]
bindings: {rest: POST /v1/lines/deduplicate}
---
id: lines.lowercase
description: Change all letters of a file to lower case.
use: [tool]
bindings: {rest: POST /v1/lines/lowercase}
---
id: lines.truncate
description: Keep only the first three lines of a file.
use: [tool]
bindings: {rest: POST /v1/lines/truncate}
