id: jars.list
effect: read
deprecated: yes
bindings:
  rest: GET /jars
