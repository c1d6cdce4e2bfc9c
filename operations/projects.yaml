types:
  Region: {type: string, enum: [us-east, eu-west]}
  ProjectName: {type: string, pattern: "^[a-z][a-z0-9-]{0,39}$"}
  Project:
    type: object
    required: [id, name, region, description]
    properties:
      id: string
      name: ProjectName
      region: Region
      description: {type: [string, "null"]}
errors:
  name_taken: {status: 409, title: That name is in use}
---
id: projects.create
description: Create a project.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
destructive: false
inputSchema:
  type: object
  required: [name]
  properties:
    name: ProjectName
    region: {$ref: Region, default: us-east}
    description: {type: string, maxLength: 200}
outputSchema: Project
errors: [name_taken]
examples:
  - input: {name: shop}
    output: {id: p1, name: shop, region: us-east, description: null}
bindings:
  rest: {method: POST, path: /v1/projects, status: 201}
  mcp: create_project
  cli: projects create <name>
---
id: projects.list
description: List your projects, a page at a time.
effect: read
inputSchema:
  type: object
  properties:
    limit: {type: integer, minimum: 1, maximum: 100, default: 20}
    cursor: {type: string, description: The `next` of the page before.}
outputSchema:
  type: object
  required: [projects]
  properties:
    projects: {type: array, items: Project}
    next: {type: string, description: Absent on the last page.}
pagination: {cursor: cursor, next: next, items: projects}
bindings:
  rest: GET /v1/projects
  mcp: list_projects
  cli: projects list
---
id: projects.update
description: Change a project. A field that is absent stays as it is.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema:
  type: object
  required: [id]
  properties:
    id: string
    name: ProjectName
    description: {type: [string, "null"], maxLength: 200, description: Null removes it.}
outputSchema: Project
errors: [not_found, name_taken]
bindings:
  rest: PATCH /v1/projects/{id}
  mcp: update_project
  cli: projects update <id>
---
id: projects.delete
description: Delete a project.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema:
  type: object
  required: [id]
  properties: {id: string}
errors: [not_found]
bindings:
  rest: DELETE /v1/projects/{id}
  mcp: delete_project
  cli: projects delete <id>
