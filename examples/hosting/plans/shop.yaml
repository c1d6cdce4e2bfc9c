# A project, a service in it, and a domain for that service.
nodes:
  - id: project
    operation: projects.create
    input: {name: shop}
  - id: service
    operation: services.launch
    input: {name: web, size: medium}
    bind:
      /project_id: {from: project, pointer: /id}
  - id: domain
    operation: domains.register
    input: {name: shop.dev}
    bind:
      /service_id: {from: service, pointer: /id}
