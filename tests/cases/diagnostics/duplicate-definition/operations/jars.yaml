types:
  Lid: string
