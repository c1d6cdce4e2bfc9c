id: jars.fill
effect: mutation
idempotency: required
programmatic: direct_only
bindings:
  rest: POST /jars
