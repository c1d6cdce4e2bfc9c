id: jars.fill
effect: mutation
idempotency: required
task: immediate
approval: human_only
programmatic: direct_only
description: Fill a jar.
bindings:
  rest: POST /jars
  mcp: fill_jar
  cli: jars fill
