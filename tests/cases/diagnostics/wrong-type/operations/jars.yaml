id: jars.list
effect: read
anonymous: yes
bindings:
  rest: GET /jars
