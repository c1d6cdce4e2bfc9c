id: jars.fill
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
cost: -5
bindings:
  rest: POST /jars
