# Changes to one operation. `before` and `after` replace keys of the mutation in tests/compiler/diff/cases.rs, or
# of its bindings; `null` removes one, and `both` applies to the two sides. `@` stands for a number of the case's own.
# `told` is all that is reported: class, code and interfaces.

# Breaking.
- {after: {rest: "PUT /t@/{id}"}, told: [breaking route-changed rest]}
- {after: {rest: "POST /u@/{id}"}, told: [breaking route-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", status: 201}}, told: [breaking status-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", encoding: form}}, told: [breaking body-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", body: note}}, told: [breaking body-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", fields: {note: {in: body, name: text}}}}, told: [breaking wire-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", fields: {note: {in: query}}}}, told: [breaking wire-changed rest]}
- {before: {rest: {method: POST, path: "/t@/{id}", responseHeaders: {version: ETag}}}, told: [breaking header-changed rest]}
- {after: {mcp: other_@}, told: [breaking tool-renamed mcp]}
- {after: {mcp: {omit: No use.}}, told: [breaking tool-removed mcp]}
- {after: {stage: agentic}, told: [breaking stage-changed mcp]}
- {after: {cli: null}, told: [breaking command-removed cli]}
- {after: {cli: other@ <id>}, told: [breaking command-renamed cli]}
- {after: {cli: run@}, told: [breaking flag-changed cli]}
- {after: {cli: {path: [run@], positional: [id], flags: {note: text}}}, told: [breaking flag-changed cli]}
- {after: {cli: {path: [run@], positional: [id], flags: {id: thing}}}, told: [breaking flag-changed cli]}
- {after: {idempotency: required}, told: [breaking idempotency-changed rest mcp cli]}
- {after: {scopes: [admin]}, told: [breaking scope-added rest mcp cli]}
- {after: {approval: policy_may_require}, told: [breaking approval-changed rest mcp cli]}
- {both: {mcp: null}, after: {approval: human_only}, told: [breaking approval-changed rest cli]}
- {after: {task: durable}, told: [breaking task-changed rest mcp cli, breaking status-changed rest]}
- {before: {anonymous: true}, told: [breaking anonymous-changed rest mcp cli]}
- {both: {idempotency: required}, before: {programmatic: bounded}, told: [breaking programmatic-changed rest mcp cli]}
- {both: {idempotency: required}, before: {workflow: true}, told: [breaking workflow-changed rest mcp cli]}
- {after: {outputSchema: null}, told: [breaking output-removed rest mcp cli, breaking status-changed rest]}
- {after: {inputSchema: {type: object, required: [id], properties: {id: string}}}, told: [breaking field-removed rest mcp cli]}
- after: {inputSchema: {type: object, required: [id, size], properties: {id: string, note: string, size: integer}}}
  told: [breaking field-added rest mcp cli]
- before: {outputSchema: {type: [object, "null"], properties: {version: string}}}
  told: [breaking wire-changed mcp, compatible type-changed rest mcp cli]

# Weakened.
- {before: {approval: policy_may_require}, told: [weakened approval-changed rest mcp cli]}
- {both: {mcp: null}, before: {approval: human_only}, told: [weakened approval-changed rest cli]}
- {both: {mcp: null}, before: {approval: human_only}, after: {approval: policy_may_require}, told: [weakened approval-changed rest cli]}
- {both: {effect: read, mcp: null, cli: null}, before: {idempotency: required}, told: [weakened idempotency-changed rest]}
- both: {mcp: null, cli: null}
  before: {idempotency: required}
  after:
    inputSchema: {type: object, required: [id], properties: {id: string, note: string, key: string}}
    rest: {method: POST, path: "/t@/{id}", fields: {key: {in: header, name: Idempotency-Key}}}
  told: [weakened idempotency-changed rest, compatible field-added rest]
- {before: {scopes: [admin]}, told: [weakened scope-removed rest mcp cli]}
- {after: {anonymous: true}, told: [weakened anonymous-changed rest mcp cli]}
- {before: {secret: true}, told: [weakened secret-changed rest mcp cli]}
- {both: {idempotency: required}, after: {programmatic: bounded}, told: [weakened programmatic-changed rest mcp cli]}
- {both: {idempotency: required}, before: {cost: 5}, told: [weakened cost-changed rest mcp cli]}
- {before: {effect: read}, told: [weakened effect-changed rest mcp cli]}
- {before: {mcp: null}, told: [weakened tool-added mcp]}
- {before: {stage: strict}, after: {stage: agentic}, told: [weakened stage-changed agent-tools]}
- {before: {stage: agentic}, told: [weakened stage-changed mcp]}
- {both: {idempotency: required}, after: {workflow: true}, told: [weakened workflow-changed rest mcp cli]}

# Both.
- {before: {idempotency: required}, told: [breaking key-removed rest mcp cli, weakened idempotency-changed rest mcp cli]}
- {both: {mcp: null, cli: null}, before: {idempotency: required}, told: [breaking key-removed rest, weakened idempotency-changed rest]}
- {before: {scopes: [a]}, after: {scopes: [b]}, told: [breaking scope-added rest mcp cli, weakened scope-removed rest mcp cli]}

# Risky.
- {after: {errors: [not_found]}, told: [risky error-added rest mcp cli]}
- {both: {idempotency: required}, before: {cost: 5}, after: {cost: 6}, told: [risky cost-changed rest mcp cli]}
- {both: {idempotency: required}, after: {cost: 6}, told: [risky cost-changed rest mcp cli]}
- {after: {destructive: false}, told: [risky hint-changed rest mcp cli]}
- {after: {effect: read}, told: [risky effect-changed rest mcp cli]}

# Compatible.
- {before: {cli: run@}, told: [compatible flag-changed cli]}
- {before: {errors: [not_found]}, told: [compatible error-removed rest mcp cli]}
- {before: {cli: null}, told: [compatible command-added cli]}
- {both: {effect: read}, before: {mcp: null}, told: [compatible tool-added mcp]}
- {after: {description: Other words.}, told: [compatible wording-changed rest mcp cli]}
- {after: {x-owner: billing}, told: [compatible wording-changed rest mcp cli]}
- {after: {deprecated: true}, told: [compatible deprecation-changed rest mcp cli]}
- {after: {secret: true}, told: [compatible secret-changed rest mcp cli]}
- {after: {rest: {method: POST, path: "/t@/{key}", fields: {id: {in: path, name: key}}}}, told: [compatible route-changed rest]}
- after: {inputSchema: {type: object, required: [id], properties: {id: string, note: string, size: integer}}}
  told: [compatible field-added rest mcp cli]

# Keys, audiences, jobs, sunsets and a read's hint.
- {after: {idempotency: optional}, told: [compatible idempotency-changed rest mcp cli]}
- {before: {idempotency: optional}, after: {idempotency: required}, told: [breaking idempotency-changed rest mcp cli]}
- {before: {idempotency: required}, after: {idempotency: optional}, told: [weakened idempotency-changed rest mcp cli]}
- {before: {idempotency: optional}, told: [weakened idempotency-changed rest mcp cli, breaking key-removed rest mcp cli]}
- {after: {audience: internal}, told: [breaking audience-changed rest mcp cli]}
- {before: {audience: internal}, told: [weakened audience-changed rest mcp cli]}
- {both: {task: durable, mcp: null, cli: null}, after: {rest: {omit: A job.}}, told: [breaking route-removed rest]}
- {both: {task: durable, mcp: null, cli: null}, before: {rest: {omit: A job.}}, told: [weakened route-added rest]}
- {after: {deprecated: {sunset: 2030-01-01}}, told: [compatible deprecation-changed rest mcp cli]}
- before: {deprecated: {sunset: 2030-01-01}}
  after: {deprecated: {sunset: 2029-01-01}}
  told: [risky deprecation-changed rest mcp cli]
- {both: {effect: read}, after: {destructive: true}, told: [risky hint-changed rest mcp cli]}

# Bodies, responses, credentials and servers.
- {after: {rest: {method: POST, path: "/t@/{id}", encoding: multipart}}, told: [breaking body-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", contentType: [application/json, multipart/form-data]}}, told: [compatible body-changed rest]}
- {before: {rest: {method: POST, path: "/t@/{id}", contentType: [application/json, multipart/form-data]}}, told: [breaking body-changed rest]}
- {both: {mcp: null, cli: null}, before: {rest: {method: POST, path: "/t@/{id}", rawBody: true}}, told: [weakened raw-body-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", responseFields: {version: {in: header}}}}, told: [breaking header-changed rest, breaking response-changed rest, risky response-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", responses: [{contentType: [application/json, application/a+json]}]}}, told: [risky response-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", server: /v2}}, told: [breaking route-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", auth: {query: key}}}, told: [breaking auth-changed rest]}
- {after: {rest: {method: POST, path: "/t@/{id}", auth: [bearer, {cookie: session}]}}, told: [compatible auth-changed rest]}
- before: {rest: {method: POST, path: "/t@/{id}", fields: {note: {in: query}}}}
  after: {rest: {method: POST, path: "/t@/{id}", fields: {note: {in: query, style: json}}}}
  told: [breaking wire-changed rest]
- {before: {rest: {method: POST, path: "/t@/{id}", auth: {all: [bearer, {query: app}]}}}, told: [weakened auth-changed rest]}
- {after: {stream: true}, told: [breaking stream-changed rest mcp cli]}
- {before: {scopes: [a]}, after: {anyScopes: [[a], [b]]}, told: [weakened scope-removed rest mcp cli]}
- {before: {anyScopes: [[a], [b]]}, after: {anyScopes: [[a], [b, c]]}, told: [breaking scope-added rest mcp cli]}

# No change.
- {before: {anyScopes: [[a, b], [a, c]]}, after: {scopes: [a], anyScopes: [[c], [b]]}, told: []}
- {both: {effect: read}, after: {destructive: false}, told: []}
- {after: {audience: public, deprecated: false}, told: []}
- {before: {scopes: [a, b]}, after: {scopes: [b, a]}, told: []}
- {after: {destructive: true, stage: mcp, rest: {method: POST, path: "/t@/{id}", status: 200}}, told: []}
- before: {rest: {method: POST, path: "/t@/{id}", fields: {note: {in: header, name: X-Note}}}}
  after: {rest: {method: POST, path: "/t@/{id}", fields: {note: {in: header, name: x-note}}}}
  told: []

# Rules, rate limits and upstreams.
- {after: {rules: {deny: [{if: "input.id == 'a'", reason: A.}]}}, told: [breaking rule-added rest mcp cli]}
- {before: {rules: {deny: [{if: "input.id == 'a'", reason: A.}]}}, told: [weakened rule-removed rest mcp cli]}
- before: {rules: {deny: [{if: "input.id == 'a'", reason: A.}]}}
  after: {rules: {deny: [{if: "input.id == 'b'", reason: A.}]}}
  told: [breaking rule-added rest mcp cli, weakened rule-removed rest mcp cli]
- before: {rules: {deny: [{if: "input.id == 'a'", reason: A.}, {if: "true", reason: B.}]}}
  after: {rules: {deny: [{if: "true", reason: B.}, {if: "input.id == 'a'", reason: Other.}]}}
  told: [compatible wording-changed rest mcp cli]
- {both: {approval: policy_may_require}, after: {rules: {hold: "input.id == 'a'"}}, told: [weakened rule-changed rest mcp cli]}
- {both: {approval: policy_may_require}, before: {rules: {hold: "true"}}, told: [weakened rule-changed rest mcp cli]}
- {both: {idempotency: required, cost: 5}, before: {rules: {price: "6"}}, after: {rules: {price: "7"}}, told: [weakened rule-changed rest mcp cli]}
- {after: {rateLimit: 60/m}, told: [breaking rate-limit-changed rest mcp cli]}
- {before: {rateLimit: 60/m}, after: {rateLimit: 1/s}, told: [breaking rate-limit-changed rest mcp cli]}
- {before: {rateLimit: 60/m}, after: {rateLimit: 60/h}, told: [breaking rate-limit-changed rest mcp cli]}
- {before: {rateLimit: 60/m}, after: {rateLimit: 2/s}, told: [weakened rate-limit-changed rest mcp cli]}
- {before: {rateLimit: 60/m}, after: {rateLimit: 61/d}, told: [weakened rate-limit-changed rest mcp cli]}
- {before: {rateLimit: 60/m}, told: [weakened rate-limit-changed rest mcp cli]}
- {both: {idempotency: required}, after: {recover: true}, told: [compatible recover-changed rest mcp cli]}
- {both: {idempotency: required}, before: {recover: true}, told: [weakened recover-changed rest mcp cli]}
- {after: {upstreamKey: Request-Key}, told: [weakened upstream-key-changed rest mcp cli]}
- {before: {upstreamKey: Request-Key}, told: [risky upstream-key-changed rest mcp cli]}
- {after: {rest: {method: POST, path: "/t@/{id}", upstream: {server: "https://a.example"}}}, told: [risky upstream-changed rest mcp cli]}
