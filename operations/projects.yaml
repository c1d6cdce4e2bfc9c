types:
  Name: {type: string, pattern: "^[a-z][a-z0-9-]{0,39}$"}
  Region: {type: string, enum: [us-east, eu-west]}
  Credits: {type: integer, minimum: 0, maximum: 1000000}
  Project:
    type: object
    required: [id, name, region, budget]
    properties:
      id: string
      name: Name
      region: Region
      budget: {$ref: Credits, description: The most that its services may cost a month.}
      description: string
errors:
  name_taken: {status: 409, title: That name is in use}
---
id: projects.create
description: Create a project, which holds services and limits what they cost.
use: [write]
idempotency: required
recover: true
programmatic: bounded
workflow: true
destructive: false
inputSchema:
  type: object
  required: [name]
  properties:
    name: Name
    region: {$ref: Region, default: us-east}
    budget: {$ref: Credits, default: 200, description: The most that its services may cost a month.}
    description: {type: string, maxLength: 200}
outputSchema: Project
errors: [name_taken]
examples:
  - input: {name: shop}
    output: {id: p1, name: shop, region: us-east, budget: 200}
  - input: {name: taken}
    error: name_taken
bindings:
  rest: {method: POST, path: /v1/projects, status: 201}
  mcp: create_project
  cli: projects create <name>
---
id: projects.list
description: List the projects by name, a page at a time.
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
examples:
  - input: {}
    output: {projects: [{id: p1, name: shop, region: us-east, budget: 200}]}
bindings:
  rest: GET /v1/projects
  mcp: list_projects
  cli: projects list
---
id: projects.get
description: Show one project.
use: [in_project]
effect: read
outputSchema: Project
examples:
  - input: {project_id: p1}
    output: {id: p1, name: shop, region: us-east, budget: 200}
bindings:
  rest: GET /v1/projects/{project_id}
  mcp: get_project
  cli: projects get <project_id>
---
id: projects.update
description: Change a project. A field that is absent stays as it is.
use: [write, in_project]
inputSchema:
  derive: Project
  pick: [name]
  optional: true
  properties:
    description: {type: [string, "null"], maxLength: 200, description: Null removes it.}
outputSchema: Project
errors: [name_taken]
examples:
  - input: {project_id: p1, description: null}
    output: {id: p1, name: shop, region: us-east, budget: 200}
bindings:
  rest: PATCH /v1/projects/{project_id}
  mcp: update_project
  cli: projects update <project_id>
---
id: projects.set_budget
description: Change what a project's services may cost a month. Only a person may.
use: [write, in_project]
approval: human_only
inputSchema:
  type: object
  required: [budget]
  properties: {budget: Credits}
outputSchema: Project
examples:
  - input: {project_id: p1, budget: 500}
    output: {id: p1, name: shop, region: us-east, budget: 500}
bindings:
  rest: PUT /v1/projects/{project_id}/budget
  mcp: {omit: An agent must not raise the limit that it works under.}
  cli: projects set-budget <project_id> <budget>
---
id: projects.delete
description: Delete a project with its services and their domains.
use: [write, in_project]
examples:
  - input: {project_id: p2}
bindings:
  rest: DELETE /v1/projects/{project_id}
  mcp: delete_project
  cli: projects delete <project_id>
