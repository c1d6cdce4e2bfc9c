id: domains.search
description: Find domain names for a word, with their prices.
effect: read
anonymous: true
inputSchema:
  type: object
  required: [query]
  properties:
    query: {type: string, pattern: "^[a-z0-9-]{1,40}$", description: The name without its ending.}
    endings:
      type: array
      items: {type: string, enum: [com, dev, org], x-rust-name: Ending}
      description: Only these endings. All of them by default.
outputSchema:
  type: object
  required: [domains]
  properties:
    domains:
      type: array
      items:
        x-rust-name: Offer
        type: object
        required: [name, available, price]
        properties:
          name: string
          available: boolean
          price: {type: integer, description: Credits a year.}
examples:
  - input: {query: shop, endings: [dev]}
    output: {domains: [{name: shop.dev, available: true, price: 14}]}
bindings:
  rest: GET /v1/domains
  mcp: search_domains
  cli: domains search <query>
