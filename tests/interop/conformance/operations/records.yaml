traits:
  read: {effect: read, outputSchema: Text}
  job: {effect: mutation, idempotency: none, task: durable, approval: never, programmatic: direct_only, outputSchema: Text}
types:
  Text: {type: object, required: [text], properties: {text: string}}
---
id: say
description: Answers at once.
use: [read]
bindings: {rest: GET /say, mcp: test_simple_text}
---
id: refuse
description: Answers with a problem.
use: [read]
errors: [conflict]
bindings: {rest: GET /refuse, mcp: test_error_handling}
---
id: count
description: Reports its progress.
use: [read]
bindings: {rest: GET /count, mcp: test_tool_with_progress}
---
id: greet
description: Greets by name.
use: [read]
inputSchema: {type: object, properties: {name: string}}
bindings: {rest: GET /greet, mcp: greet}
---
id: quiet
description: Logs nothing to its host.
use: [read]
bindings: {rest: GET /quiet, mcp: test_logging_tool}
---
id: modest
description: Asks its host nothing.
use: [read]
bindings: {rest: GET /modest, mcp: test_streaming_elicitation}
---
id: jobs.slow
description: Takes its time, and can be cancelled.
use: [job]
inputSchema: {type: object, properties: {seconds: integer, label: string}}
bindings: {rest: POST /slow, mcp: slow_compute}
---
id: jobs.failing
description: Ends with a problem.
use: [job]
errors: [conflict]
bindings: {rest: POST /failing, mcp: failing_job}
---
id: jobs.breaking
description: Ends with an internal error.
use: [job]
bindings: {rest: POST /breaking, mcp: protocol_error_job}
---
id: jobs.held
description: Waits for a person.
use: [job]
approval: policy_may_require
inputSchema: {type: object, properties: {filename: string}}
bindings: {rest: POST /held, mcp: confirm_delete}
---
id: files.weigh
description: Takes a file, so that the service has resources.
use: [read]
inputSchema: {type: object, properties: {file: ops.Artifact}}
bindings: {rest: POST /weigh, mcp: weigh}
