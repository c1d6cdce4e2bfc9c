id: jars.fill
effect: mutation
idempotency: required
task: immediate
approval: human-only
programmatic: direct_only
bindings:
  rest: POST /jars
