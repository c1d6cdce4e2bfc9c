id: jars.list
effect: read
