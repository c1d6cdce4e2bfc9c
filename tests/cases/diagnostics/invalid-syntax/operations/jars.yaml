id: jars.get
effect: read
bindings: {rest: GET /jars/{id}}
