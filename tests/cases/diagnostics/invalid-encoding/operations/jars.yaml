id: jars.list
effect: read
title: Gläser
bindings:
  rest: GET /jars
