traits:
  # A change that happens at once, and that an agent's program may not make.
  write: {effect: mutation, idempotency: none, task: immediate, approval: never, programmatic: direct_only}
  # One that spends credits, and so needs a key and a recovery. A plan may hold it.
  paid: {use: [write], idempotency: required, recover: true, destructive: false, workflow: true}
  in_project:
    inputSchema:
      type: object
      required: [project_id]
      properties: {project_id: string}
    errors: [not_found]
