id: ops.artifacts.delete
description: Delete a file of yours for good, which frees its share of your quota.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
destructive: true
openWorld: false
inputSchema:
  type: object
  required: [id]
  properties:
    id: {type: string, description: The file's id.}
errors: [not_found, forbidden]
bindings:
  rest: DELETE /_ops/artifacts/{id}
  mcp: ops_artifacts_delete
  cli: ops artifacts delete <id>
