id: jars.list
effect: read
title: Jars
title: All jars
bindings:
  rest: GET /jars
