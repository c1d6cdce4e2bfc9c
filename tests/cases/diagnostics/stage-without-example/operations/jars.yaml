id: jars.list
effect: read
description: List the jars.
stage: agentic
bindings:
  rest: GET /jars
