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
          price: Credits
examples:
  - input: {query: shop, endings: [dev]}
    output: {domains: [{name: shop.dev, available: true, price: 14}]}
bindings:
  rest: GET /v1/domains
  mcp: search_domains
  cli: domains search <query>
---
id: domains.register
description: Buy a domain and point it at a service. Spends credits.
use: [paid]
approval: policy_may_require
cost: 14
inputSchema:
  type: object
  required: [name, service_id]
  properties:
    name: {type: string, pattern: "^[a-z0-9-]{1,40}\\.(com|dev|org)$"}
    service_id: string
outputSchema:
  x-rust-name: Domain
  type: object
  required: [name, service_id]
  properties: {name: string, service_id: string}
errors: [not_found, name_taken]
examples:
  - input: {name: shop.dev, service_id: s1}
    output: {name: shop.dev, service_id: s1}
bindings:
  rest: {method: POST, path: /v1/domains, status: 201}
  mcp: register_domain
  cli: domains register <name>
---
id: domains.check
description: Say whether one domain name is free.
deprecated: {since: 2026-12-01, sunset: 2027-06-01, use: domains.search}
effect: read
inputSchema:
  type: object
  required: [name]
  properties: {name: string}
outputSchema:
  type: object
  required: [available]
  properties: {available: boolean}
examples:
  - input: {name: free.dev}
    output: {available: true}
bindings:
  rest: GET /v1/domains/{name}
  mcp: {omit: An agent has `search_domains`.}
  cli: domains check <name>
