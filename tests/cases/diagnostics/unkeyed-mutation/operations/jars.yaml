id: jars.fill
effect: mutation
idempotency: none
task: durable
approval: never
programmatic: direct_only
bindings:
  rest: POST /jars
