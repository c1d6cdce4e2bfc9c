types:
  Size: {type: string, enum: [small, medium, large]}
  Status: {type: string, enum: [starting, active, stopped]}
  Service:
    type: object
    required: [id, project_id, name, size, status, monthly_cost, url]
    properties:
      id: string
      project_id: string
      name: Name
      size: Size
      status: Status
      monthly_cost: {$ref: Credits, description: Counts against the project's budget until it is stopped.}
      url: {type: string, format: uri}
errors:
  project_full:
    status: 422
    title: The project's budget does not cover this service
    dataSchema:
      x-rust-name: Shortfall
      type: object
      required: [budget_left]
      properties: {budget_left: Credits}
---
id: services.estimate
description: Say what launching a service would cost, and whether a person must approve it.
effect: read
inputSchema:
  type: object
  properties:
    size: {$ref: Size, default: medium}
outputSchema:
  x-rust-name: Estimate
  type: object
  required: [price, monthly_cost, needs_approval]
  properties:
    price: {$ref: Credits, description: Charged to the caller at launch.}
    monthly_cost: Credits
    needs_approval: boolean
examples:
  - input: {size: medium}
    output: {price: 25, monthly_cost: 60, needs_approval: true}
bindings:
  rest: GET /v1/estimate
  mcp: estimate_launch
  cli: services estimate
---
id: services.launch
formerly: [services.create]
description: Launch a service in a project. Spends credits.
use: [paid, in_project]
task: durable
approval: policy_may_require
cost: 25
inputSchema:
  type: object
  required: [name]
  properties:
    name: Name
    size: {$ref: Size, default: medium}
outputSchema: Service
errors: [name_taken, project_full]
examples:
  - input: {project_id: p1, name: web}
    output:
      id: s1
      project_id: p1
      name: web
      size: medium
      status: active
      monthly_cost: 60
      url: https://web.p1.hosting.example
bindings:
  rest: POST /v1/projects/{project_id}/services
  mcp: launch_service
  cli: services launch <project_id>
---
id: services.list
description: List a project's services, with their status and monthly cost.
use: [in_project]
effect: read
inputSchema:
  type: object
  properties:
    status: {$ref: Status, description: Only services with this status.}
outputSchema:
  type: object
  required: [services]
  properties:
    services: {type: array, items: Service}
examples:
  - input: {project_id: p1, status: active}
    output:
      services:
        - {id: s1, project_id: p1, name: web, size: medium, status: active, monthly_cost: 60,
           url: "https://web.p1.hosting.example"}
bindings:
  rest: GET /v1/projects/{project_id}/services
  mcp: list_services
  cli: services list <project_id>
---
id: services.stop
description: Stop a service, which frees its share of the project's budget.
use: [write]
inputSchema:
  type: object
  required: [service_id]
  properties: {service_id: string}
errors: [not_found]
examples:
  - input: {service_id: s1}
bindings:
  rest: POST /v1/services/{service_id}/stop
  mcp: stop_service
  cli: services stop <service_id>
---
id: services.rotate_secret
description: Replace a service's deploy secret. The new one is shown once.
use: [write]
idempotency: required
scopes: ["secrets:write"]
secret: true
recover: true
inputSchema:
  type: object
  required: [service_id]
  properties: {service_id: string}
outputSchema:
  x-rust-name: Secret
  type: object
  required: [secret]
  properties: {secret: string}
errors: [not_found]
examples:
  - input: {service_id: s1}
    output: {secret: not-a-real-secret}
bindings:
  rest: POST /v1/services/{service_id}/secret
  mcp: {omit: A secret does not belong in a model's context.}
  cli: services rotate-secret <service_id>
---
id: services.watch
description: Follow a service's status until it is no longer starting.
effect: read
stream: true
inputSchema:
  type: object
  required: [service_id]
  properties: {service_id: string}
outputSchema:
  x-rust-name: Sighting
  type: object
  required: [status]
  properties: {status: Status}
errors: [not_found]
examples:
  - {input: {service_id: s1}, output: {status: starting}}
  - {input: {service_id: s1}, output: {status: active}}
bindings:
  rest: GET /v1/services/{service_id}/status
  mcp: watch_service
  cli: services watch <service_id>
