types:
  Suspension:
    derive: Project
    description: A project whose services are being stopped.
    pick: [id, name]
    required: [task_id]
    properties:
      task_id: {type: string, description: The task that stops them.}
---
id: staff.suspend
description: Take away a project's budget and stop its services, as for abuse.
use: [write, in_project]
audience: internal
idempotency: optional
recover: true
outputSchema: Suspension
examples:
  - input: {project_id: p1}
    output: {id: p1, name: shop, task_id: task_1}
bindings:
  rest: POST /v1/staff/projects/{project_id}/suspend
  mcp: suspend_project
  cli: staff suspend <project_id>
---
id: staff.drain
description: Stop every service of a project.
use: [write, in_project]
audience: internal
idempotency: required
task: durable
recover: true
bindings:
  rest: {omit: Only a suspension starts it.}
