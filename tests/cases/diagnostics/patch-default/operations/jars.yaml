id: jars.fill
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
inputSchema:
  properties:
    sealed: {type: boolean, default: false}
bindings:
  rest: PATCH /jars
