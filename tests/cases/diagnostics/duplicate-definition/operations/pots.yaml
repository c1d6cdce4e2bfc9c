types:
  Lid: integer
