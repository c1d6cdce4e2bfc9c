# Records with one mistake each. A build must give exactly one error: `code`, on the line marked
# `# here`, with `says` in its message or help.
#
# A case gives `text` (a whole file), `settings` (opgen.yaml), or parts of one operation:
# `read` and `mutation` are further lines, `input` and `output` are schemas, and `rest` is the
# REST binding of a read whose input has the fields `id` (required), `tag` and `rows` (a list).

# Syntax
- {code: invalid-syntax, says: tab, text: "id: a\nbindings:\n\trest: GET /a # here\n"}
- {code: invalid-syntax, says: quotes, text: "id: a\nbindings: {rest: GET /a/{id}} # here\n"}
- {code: invalid-syntax, says: "!env", text: "id: !env ID # here\n"}
- {code: invalid-syntax, says: inside, text: "types:\n  A: &a\n    items: *a # here\n"}
- {code: invalid-syntax, says: merges, text: "id: a\n<<: 3 # here\n"}
- {code: invalid-syntax, says: second document, settings: "name: a\n---\nname: b # here\n"}
- {code: invalid-value, says: ".inf", output: "{type: number, maximum: .inf}"}
- {code: duplicate-key, says: "200", output: "{properties: {200: string, '200': string}}"}
- {code: yaml-trap, says: comment, output: "{$ref: #/$defs/A}"}
- {code: yaml-trap, says: comment, read: "outputSchema:\n  $ref: #/$defs/A # here"}
- {code: yaml-trap, says: '"null"', output: "{anyOf: [string, null]}"}
- {code: unknown-keyword, says: comma, output: "{type: string, description: Small, round}"}
- {code: wrong-type, says: "---", text: "- id: a # here\n"}
- {code: unknown-key, says: opgen import, text: "openapi: 3.1.0 # here\npaths: {}\ninfo: {}\n"}
- {code: invalid-syntax, says: Markdown, text: "```yaml # here\nid: a\n"}
- {code: invalid-syntax, says: no-break, settings: "name:\_a\ntitle: A # here\n"}
- {code: yaml-trap, says: no-break, read: "outputSchema:\n  properties:\n    \_a: string # here"}
- {code: wrong-type, says: space, text: "id: a\neffect: read\nbindings:\n  rest:GET /a # here\n"}

# Keys and values
- {code: missing-key, says: id, text: "effect: read # here\nbindings: {rest: GET /a}\n"}
- {code: unknown-key, says: "`id`", text: "Id: a # here\neffect: read\nbindings: {rest: GET /a}\n"}
- {code: unknown-key, says: effect, text: "id: a\nefect: read # here\nbindings: {rest: GET /a}\n"}
- {code: missing-key, says: rest, text: "id: a\neffect: read\nbindings: {cli: a} # here\n"}
- {code: unknown-key, says: inputSchema, read: "input: {properties: {a: string}} # here\npagination: {cursor: a, next: b, items: c}\noutputSchema: {properties: {b: string, c: array}}"}
- {code: unknown-key, says: "---", read: "types: {A: string} # here\noutputSchema: A"}
- {code: unknown-value, says: durable, read: "task: durabel # here"}
- {code: wrong-type, says: "true", read: "deprecated: yes # here"}
- {code: wrong-type, says: nothing, read: "scopes: # here"}
- {code: invalid-value, says: twice, read: "scopes: [a, a] # here"}
- {code: invalid-name, says: scope, read: "scopes: [a b] # here"}
- {code: invalid-value, says: whole, mutation: "cost: 2.5 # here"}
- {code: invalid-name, says: id, text: "id: jars..list # here\neffect: read\nbindings: {rest: GET /a}\n"}
- {code: reserved-name, says: ops., text: "id: ops.list # here\neffect: read\nbindings: {rest: GET /a}\n"}
- {code: invalid-name, says: Rust, read: "x-rust-name: fn # here"}
- {code: reserved-name, says: x-opgen, read: "x-opgen: {} # here"}

# Definitions
- {code: unknown-key, says: types, text: "typse: {Jar: string} # here\n---\nid: a\neffect: read\noutputSchema: Jar\nbindings: {rest: GET /a}\n"}
- {code: reserved-name, says: JSON type, text: "types: {string: integer} # here\n"}
- {code: reserved-name, says: ops., text: "types: {ops.Task: string} # here\n"}
- {code: reserved-name, says: built-in, text: "errors: {not_found: {status: 404, title: Gone}} # here\n"}
- {code: reserved-name, says: service, text: "errors: {over_budget: {status: 402, title: Poor}} # here\n"}
- {code: reserved-name, says: service, text: "errors: {unexpected_status: {status: 400, title: Odd}} # here\n"}
- {code: invalid-value, says: "400", text: "errors: {odd: {status: 200, title: Odd}} # here\n"}
- {code: duplicate-definition, says: odd, text: "errors: {odd: {status: 409, title: Odd}}\n---\nerrors: {odd: {status: 409, title: Odd}} # here\n"}
- {code: unknown-error, says: not_found, read: "errors: [notfound] # here"}
- {code: unknown-error, says: by itself, read: "errors: [unauthenticated] # here"}
- {code: reference-cycle, says: A → A, text: "types:\n  A: {anyOf: [string, A]} # here\n  B: {$ref: A, default: 1}\n"}
- {code: empty-schema, says: without end, text: "types:\n  A: {type: object, required: [a], properties: {a: A}} # here\n"}
- {code: empty-schema, says: minLength, text: "types:\n  A: {type: string, minLength: 2, maxLength: 1} # here\n  B: {items: A}\n  C: {$ref: A, default: x}\n"}

# Schemas
- {code: unknown-type, says: "`string`", output: str}
- {code: unknown-type, says: "items: Name", output: "'string[]'"}
- {code: unknown-type, says: optional, output: "string?"}
- {code: unknown-type, says: define it, output: ｏｂｊｅｃｔ}
- {code: unknown-type, says: "`integer`", output: "{type: int}"}
- {code: unknown-type, says: "$ref: Jar", text: "types:\n  Jar: string\n  Shelf: {type: Jar} # here\n"}
- {code: unknown-type, says: "`Lid`", output: "{$defs: {Lid: string}, $ref: '#/$defs/lid'}"}
- {code: unknown-keyword, says: properties, input: "{name: string}"}
- {code: unknown-keyword, says: properties, input: "{required: [a], propertes: {a: string}}"}
- {code: foreign-keyword, says: '"null"', output: "{type: string, nullable: true}"}
- {code: foreign-keyword, says: required, input: "{properties: {a: {type: string, required: true}}}"}
- {code: foreign-keyword, says: exclusiveMinimum, output: "{minimum: 0, exclusiveMinimum: true}"}
- {code: foreign-keyword, says: prefixItems, output: "{type: array, items: [string]}"}
- {code: foreign-keyword, says: "2020-12", output: "{$schema: 'http://json-schema.org/draft-07/schema#'}"}
- {code: unsupported-reference, says: types, output: "{$ref: 'https://example.com/jar.json'}"}
- {code: unsupported-reference, says: types, output: "{$ref: jar.yaml}"}
- {code: unsupported-reference, says: types, output: "{properties: {a: string, b: {$ref: '#/properties/a'}}}"}
- {code: unsupported-reference, says: $id, output: "{$id: jar}"}
- {code: reference-cycle, says: itself, output: "{allOf: [{$ref: '#'}]}"}
- {code: invalid-schema, says: minLength, output: "{minLength: -1}"}
- {code: invalid-schema, says: multipleOf, output: "{multipleOf: 0}"}
- {code: invalid-schema, says: oneOf, output: "{oneOf: []}"}
- {code: invalid-pattern, says: "[a-", output: "{pattern: '[a-'}"}
- {code: invalid-pattern, says: "(", output: "{patternProperties: {'(': string}}"}
- {code: invalid-pattern, says: flags, output: "{pattern: '(?i)a'}"}
- {code: invalid-pattern, says: named group, output: "{pattern: '(?P<a>b)'}"}
- {code: invalid-pattern, says: POSIX, output: "{pattern: '[[:alpha:]]'}"}
- {code: invalid-pattern, says: start, output: "{pattern: '\\Aa'}"}
- {code: invalid-pattern, says: hyphen, output: "{pattern: '[\\w-.]'}"}
- {code: invalid-example, says: string, output: "{type: string, examples: [a, 1]}"}
- {code: invalid-example, says: string, output: "{$defs: {A: string}, items: {$ref: A, examples: [1]}}"}
- {code: invalid-name, says: Rust, output: "{properties: {a: {x-rust-name: größe}}}"}
- {code: empty-schema, says: no value, output: "false"}
- {code: empty-schema, says: no value, output: "{not: {}}"}
- {code: empty-schema, says: no value, output: "{enum: []}"}
- {code: empty-schema, says: no value, output: "{type: string, enum: [1, 2]}"}
- {code: empty-schema, says: no value, output: "{allOf: [string, integer]}"}
- {code: empty-schema, says: no value, output: "{allOf: [{const: a}, {const: b}]}"}
- {code: empty-schema, says: no value, output: "{type: string, anyOf: [integer, boolean]}"}
- {code: empty-schema, says: no value, output: "{type: string, not: string}"}
- {code: empty-schema, says: no value, output: "{oneOf: [string, string]}"}
- {code: empty-schema, says: maximum, output: "{type: number, exclusiveMinimum: 1, maximum: 1}"}
- {code: empty-schema, says: integer, output: "{type: integer, minimum: 0.2, maximum: 0.8}"}
- {code: empty-schema, says: integer, output: "{type: integer, minimum: 1e30}"}
- {code: empty-schema, says: listed, output: "{type: string, enum: [a, b], minLength: 2}"}
- {code: empty-schema, says: forbidden, output: "{type: object, required: [a], properties: {a: false}}"}
- {code: empty-schema, says: "`a`", input: "{required: [a], allOf: [{properties: {a: string}}, {properties: {a: integer}}]}"}
- {code: empty-schema, says: forbidden, output: "{type: object, required: [a], properties: {a: {not: {}}}}"}
- {code: empty-schema, says: minItems, output: "{type: array, prefixItems: [string], items: false, minItems: 2}"}
- {code: empty-schema, says: maxContains, output: "{type: array, contains: string, minContains: 3, maxContains: 1}"}
- {code: empty-schema, says: minProperties, output: "{type: object, minProperties: 1, additionalProperties: false}"}
- {code: undeclared-required, says: "`name`", input: "{required: [nmae], properties: {name: string}}"}
- {code: undeclared-required, says: "`b`", output: "{required: [b], properties: {a: string}, additionalProperties: false}"}
- {code: undeclared-required, says: other parts, input: "{type: object, allOf: [{additionalProperties: false}, {required: [a], properties: {a: string}}]}"}
- {code: input-not-object, says: object, input: "{type: array}"}
- {code: input-not-object, says: object, input: "{oneOf: [string, integer]}"}
- {code: invalid-default, says: date, output: "{type: string, format: date, default: today}"}
- {code: invalid-default, says: maximum, output: "{type: integer, default: 9223372036854775808}"}
- {code: invalid-default, says: maximum, output: "{$defs: {N: {type: integer, default: 9}}, $ref: N, maximum: 5}"}
- {code: invalid-default, says: maximum, input: "{allOf: [{properties: {a: {default: 9}}}, {properties: {a: {maximum: 5}}}]}"}
- {code: reserved-name, says: idempotencyKey, mutation: "inputSchema: {properties: {idempotencyKey: string}} # here"}

# Examples
- {code: invalid-example, says: size, read: "examples:\n  - input:\n      size: 1 # here"}
- {code: invalid-example, says: /1, read: "outputSchema: {items: string}\nexamples:\n  - output:\n    - a\n    - 2 # here"}
- {code: invalid-example, says: no answer, read: "outputSchema: string\nexamples: [{input: {}}] # here"}
- {code: invalid-example, says: outputSchema, read: "examples: [{output: 1}] # here"}
- {code: invalid-example, says: both, read: "errors: [conflict]\nexamples: [{output: 1, error: conflict}] # here"}
- {code: invalid-example, says: dataSchema, read: "errors: [odd]\nexamples: [{error: odd}] # here\n---\nerrors: {odd: {status: 409, title: Odd, dataSchema: string}}"}
- {code: invalid-example, says: data, read: "errors: [odd]\nexamples: [{error: odd, data: 1}] # here\n---\nerrors: {odd: {status: 409, title: Odd, dataSchema: string}}"}
- {code: invalid-example, says: absent, read: "inputSchema: {required: [a], properties: {a: array}}\nexamples: [{input: {a: []}}] # here"}
- {code: unknown-error, says: errors, read: "examples: [{error: conflict}] # here"}
- {code: unknown-field, says: "`page`", read: "inputSchema: {properties: {page: string}}\noutputSchema: {properties: {b: string, c: array}}\npagination: {cursor: pag, next: b, items: c} # here"}
- {code: invalid-value, says: not a list, read: "inputSchema: {properties: {a: string}}\noutputSchema: {properties: {b: string}}\npagination: {cursor: a, next: b, items: b} # here"}

# REST
- {code: invalid-value, says: GET /jars, rest: /a}
- {code: unknown-value, says: "`GET`", rest: get /a}
- {code: invalid-path, says: start, rest: GET a}
- {code: invalid-path, says: query, rest: "GET /a?tag={tag}"}
- {code: invalid-path, says: brace, rest: "GET /a/{id"}
- {code: invalid-path, says: between, rest: "GET /a/{id}{tag}"}
- {code: invalid-path, says: twice, rest: "GET /{id}/{id}"}
- {code: invalid-path, says: segment, rest: GET /a/%2e%2e/b}
- {code: invalid-path, says: "{id}", rest: "GET /a/:id"}
- {code: reserved-name, says: /_ops, rest: GET /_ops/mine}
- {code: reserved-name, says: /mcp, rest: POST /mcp}
- {code: path-parameter, says: required, rest: "GET /a/{tag}"}
- {code: path-parameter, says: "`id`", rest: "GET /a/{ID}"}
- {code: path-parameter, says: no such parameter, rest: "{method: GET, path: /a, fields: {id: {in: path}}}"}
- {code: unknown-field, says: "`tag`", rest: "{method: GET, path: /a, fields: {tags: {in: header}}}"}
- {code: unknown-field, says: output, rest: "{method: GET, path: /a, responseHeaders: {etag: ETag}}"}
- {code: invalid-binding, says: both, rest: "{method: GET, path: /a, fields: {tag: {name: id}}}"}
- {code: invalid-binding, says: both, rest: "{method: GET, path: /a, fields: {id: {in: header}, tag: {in: header, name: ID}}}"}
- {code: invalid-binding, says: no body, rest: "{method: GET, path: /a, body: rows}"}
- {code: invalid-binding, says: no body, rest: "{method: HEAD, path: /a, fields: {tag: {in: body}}}"}
- {code: invalid-binding, says: whole body, rest: "{method: POST, path: /a, body: rows, fields: {tag: {in: body}}}"}
- {code: invalid-binding, says: form, rest: "{method: POST, path: /a, body: rows, encoding: form}"}
- {code: invalid-binding, says: explode, rest: "{method: POST, path: /a, fields: {rows: {explode: false}}}"}
- {code: invalid-binding, says: JSON, rest: "{method: POST, path: /a, contentType: text/csv}"}
- {code: invalid-name, says: header, rest: "{method: GET, path: /a, fields: {tag: {in: header, name: 'X Tag'}}}"}
- {code: reserved-name, says: header, rest: "{method: GET, path: /a, fields: {tag: {in: header, name: Authorization}}}"}
- {code: reserved-name, says: HTTP, rest: "{method: GET, path: /a, fields: {tag: {in: header, name: Host}}}"}
- {code: invalid-value, says: "399", rest: "{method: GET, path: /a, status: 400}"}
- {code: invalid-binding, says: Location, rest: "{method: GET, path: /a, status: 302}"}
- {code: invalid-binding, says: ops.Artifact, rest: "{method: POST, path: /a, encoding: raw, body: tag, fields: {id: {in: query}, rows: {in: query}}}"}
- {code: invalid-binding, says: text, rest: "{method: POST, path: /a, encoding: text, body: rows, fields: {id: {in: query}, tag: {in: query}}}"}
- {code: invalid-binding, says: media type, rest: "{method: POST, path: /a, contentType: [application/json, \"a\\r\\nb\"]}"}
- {code: invalid-binding, says: UTF-8, rest: "{method: POST, path: /a, contentType: 'application/json; charset=latin1'}"}
- {code: invalid-name, says: cookie, rest: "{method: GET, path: /a, fields: {tag: {in: cookie, name: 'a;b'}}}"}
- {code: invalid-value, says: base URL, rest: "{method: GET, path: /a, server: 'ftp://a'}"}
- {code: invalid-value, says: two credentials, rest: "{method: GET, path: /a, auth: {all: [bearer, basic]}}"}
- {code: invalid-value, says: anonymous, rest: "{method: GET, path: /a, auth: [none, bearer]}"}
- {code: invalid-binding, says: "which of these statuses", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responses: [{status: 200}, {status: 201}]} # here\n"}
- {code: invalid-binding, says: "no response carries the output field `b`", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responses: [{body: a}]} # here\n"}
- {code: invalid-binding, says: "`a` is required", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responses: [{body: a}, {body: b, encoding: text}]} # here\n"}
- {code: invalid-binding, says: "is no integer", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responseFields: {a: {in: status}}} # here\n"}
- {code: invalid-binding, says: "two fields", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responseFields: {a: {in: header}, b: {in: header, name: A}}} # here\n"}
- {code: invalid-binding, says: "only a cookie", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responseFields: {a: {in: header, attributes: Secure}}} # here\n"}
- {code: unknown-field, says: "`c`", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responseFields: {c: {in: header}}} # here\n"}
- {code: invalid-binding, says: "a raw body is a file", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responses: [{encoding: raw}]} # here\n"}
- {code: invalid-binding, says: "only a stream", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nbindings:\n  rest: {method: GET, path: /a, responses: [{encoding: event}]} # here\n"}
- {code: invalid-binding, says: "before its items", text: "id: a\neffect: read\noutputSchema: {type: object, required: [a], properties: {a: string, b: string}}\nstream: true\nbindings:\n  rest: {method: GET, path: /a, responseFields: {a: {in: header}}} # here\n"}
- {code: invalid-binding, says: "rawBody", text: "id: a\neffect: read\ninputSchema: {properties: {f: ops.Artifact}}\nbindings:\n  rest: {method: POST, path: /a, encoding: multipart, rawBody: true} # here\n"}
- {code: contradiction, says: stream, mutation: "stream: true # here\noutputSchema: string"}
- {code: invalid-binding, says: its items, read: "stream: true # here"}
- {code: contradiction, says: anonymous, read: "anonymous: true # here\nanyScopes: [[a], [b]]"}
- {code: invalid-binding, says: "204", text: "id: a\neffect: read\noutputSchema: string\nbindings: {rest: {method: GET, path: /a, status: 204}} # here\n"}
- {code: invalid-binding, says: HEAD, text: "id: a\neffect: read\noutputSchema: string\nbindings: {rest: HEAD /a} # here\n"}
- {code: duplicate-route, says: /%61, text: "id: a\neffect: read\nbindings: {rest: GET /a}\n---\nid: b\neffect: read\nbindings: {rest: GET /%61} # here\n"}

# MCP and the CLI
- {code: invalid-name, says: tool, rest: "GET /a\n  mcp: jars.list"}
- {code: reserved-name, says: ops_, rest: "GET /a\n  mcp: ops_mine"}
- {code: invalid-value, says: reason, rest: "GET /a\n  mcp: {omit: true}"}
- {code: wrong-type, says: omit, rest: "GET /a\n  cli: false"}
- {code: reserved-name, says: ops, rest: "GET /a\n  cli: ops mine"}
- {code: invalid-name, says: word, rest: "GET /a\n  cli: jars --all"}
- {code: invalid-value, says: get, rest: "GET /a\n  cli: jars <id> get"}
- {code: unknown-field, says: "`tag`", rest: "GET /a\n  cli: jars <tga>"}
- {code: invalid-binding, says: optional, rest: "GET /a\n  cli: jars <tag> <id>"}
- {code: invalid-binding, says: list, rest: "GET /a\n  cli: jars <rows> <tag>"}
- {code: invalid-binding, says: --x, rest: "GET /a\n  cli: {path: [a], flags: {id: x, tag: x}}"}
- {code: invalid-name, says: flag, rest: "GET /a\n  cli: {path: [a], flags: {id: a=b}}"}

# Policy
- {code: contradiction, says: GET, text: "id: a\neffect: mutation\nidempotency: none\ntask: immediate\napproval: never\nprogrammatic: direct_only\nbindings: {rest: GET /a} # here\n"}
- {code: contradiction, says: mutation, mutation: "programmatic: read # here"}
- {code: contradiction, says: cost, read: "cost: 1 # here"}
- {code: contradiction, says: idempotency, mutation: "idempotency: none\nprogrammatic: bounded # here"}
- {code: contradiction, says: idempotency, mutation: "idempotency: none\nworkflow: true # here"}
- {code: contradiction, says: idempotency, mutation: "idempotency: none\ncost: 1 # here"}
- {code: contradiction, says: human_only, mutation: "approval: human_only\nstage: agentic # here"}
- {code: contradiction, says: human_only, mutation: "approval: human_only\nworkflow: true # here"}
- {code: contradiction, says: direct_only, read: "approval: human_only # here"}
- {code: contradiction, says: direct_only, read: "secret: true # here"}
- {code: contradiction, says: direct_only, mutation: "programmatic: bounded\ncost: 1 # here"}
- {code: contradiction, says: durable, mutation: "task: durable\nsecret: true # here"}
- {code: contradiction, says: workflow, mutation: "workflow: true\nsecret: true # here"}
- {code: contradiction, says: MCP binding, read: "stage: mcp # here"}
- {code: contradiction, says: "auth: none", settings: "auth: none\n", read: "scopes: [a] # here"}
- {code: contradiction, says: "auth: none", settings: "auth: none\n", mutation: "approval: policy_may_require # here"}
- {code: contradiction, says: approval, read: "approval: policy_may_require\nanonymous: true # here"}
- {code: contradiction, says: scopes, read: "scopes: [a]\nanonymous: true # here"}
- {code: contradiction, says: idempotency, mutation: "anonymous: true # here"}
- {code: contradiction, says: durable, read: "task: durable\nanonymous: true # here"}
- {code: duplicate-tool, says: agent tool, text: "id: a.b\ndescription: B.\neffect: read\nstage: agentic # here\nexamples: [{input: {}}]\nbindings: {rest: GET /b}\n---\nid: c\ndescription: C.\neffect: read\nbindings: {rest: GET /c, mcp: a_b}\n"}
- {code: contradiction, says: ops.Artifact, read: "outputSchema: {items: ops.Artifact}\nanonymous: true # here"}

# Settings
- {code: unknown-key, says: output, settings: "ouput: out # here\n"}
- {code: invalid-name, says: lowercase, settings: "name: My Service # here\n"}
- {code: reserved-name, says: Cargo, settings: "name: build # here\n"}
- {code: invalid-value, says: range, settings: "requires: newest # here\n"}
- {code: invalid-value, says: URL, settings: "servers: [localhost:8080] # here\n"}
- {code: unknown-value, says: bearer, settings: "auth: Bearer # here\n"}
- {code: unknown-value, says: typescript, settings: "emit: [typescrip] # here\n"}
- {code: unknown-value, says: large-catalog, settings: "allow: [large_catalog] # here\n"}
- {code: invalid-value, says: warning, settings: "allow: [contradiction] # here\n"}
- {code: invalid-folder, says: project, settings: "output: . # here\n"}
- {code: invalid-folder, says: project, settings: "output: out/../.. # here\n"}
- {code: invalid-folder, says: overlaps, settings: "output: operations/out # here\n"}
- {code: invalid-folder, says: relative, settings: "output: /srv/out # here\n"}
- {code: invalid-folder, says: records, settings: "operations: [operations, records] # here\n"}
- {code: unknown-type, says: Money, settings: "rust: {types: {Money: domain::Money}} # here\n"}
- {code: invalid-name, says: Rust type, settings: "rust: {types: {date: 'a::<'}} # here\n", read: "outputSchema: {format: date}"}
- {code: missing-key, says: version, settings: "rust: {dependencies: {domain: {features: [a]}}} # here\n"}
- {code: reserved-name, says: generated crate, settings: "rust: {dependencies: {my_service-runtime: '1'}} # here\n"}
- {code: duplicate-key, says: crate, settings: "rust: {dependencies: {a-b: '1', a_b: '1'}} # here\n"}
- {code: invalid-folder, says: git, settings: "output: .git/out # here\n"}

# Traits.
- {code: unknown-trait, says: "`write`", read: "use: [wirte] # here\n---\ntraits: {write: {}}"}
- {code: unknown-key, says: "`use`", text: "id: a\nuses: [t] # here\n---\ntraits: {t: {effect: read}}"}
- {code: wrong-type, says: list, read: "use: t # here\n---\ntraits: {t: {}}"}
- {code: wrong-type, says: mapping, read: "use: [t]\n---\ntraits: {t: [a]} # here"}
- {code: wrong-type, says: list, read: "use: [t]\nscopes: [a]\n---\ntraits: {t: {scopes: b}} # here"}
- {code: unknown-key, says: each operation, read: "use: [t]\n---\ntraits: {t: {id: b}} # here"}
- {code: unknown-key, says: effect, read: "---\ntraits: {t: {efect: read}} # here"}
- {code: unknown-key, says: "no `id`", read: "traits: {t: {}} # here"}
- {code: duplicate-definition, says: twice, read: "---\ntraits: {t: {}}\n---\ntraits: {t: {}} # here"}
- {code: reference-cycle, says: "`t` uses `t`", read: "use: [t]\n---\ntraits: {t: {use: [t]}} # here"}
- {code: reference-cycle, says: "`t` uses `u` uses `t`", read: "use: [u]\n---\ntraits:\n  t: {use: [u]}\n  u: {use: [t]} # here"}
- {code: trait-conflict, says: title, read: "use: [t, u]\n---\ntraits:\n  t: {title: A}\n  u: {title: B} # here"}
- {code: trait-conflict, says: bindings.cli, read: "use: [t, u]\n---\ntraits:\n  t: {bindings: {cli: a}}\n  u: {bindings: {cli: {omit: No.}}} # here"}
- code: trait-conflict
  says: "field `n`"
  read: "use: [t, u]\n---\ntraits:\n  t: {inputSchema: {properties: {n: string}}}\n  u: {inputSchema: {properties: {n: integer}}} # here"
- {code: input-not-object, says: object, read: "use: [t]\ninputSchema: object\n---\ntraits: {t: {inputSchema: string}} # here"}

# Derived types.
- {code: unknown-type, says: "`Jar`", read: "---\ntypes:\n  Jar: object\n  A: {derive: Jarr} # here"}
- {code: unknown-field, says: "`id`", read: "---\ntypes:\n  Jar: {properties: {id: string}}\n  A: {derive: Jar, omit: [Id]} # here"}
- {code: contradiction, says: pick, read: "---\ntypes:\n  Jar: object\n  A: {derive: Jar, pick: [], omit: []} # here"}
- {code: invalid-schema, says: no object, read: "---\ntypes:\n  Jar: string\n  A: {derive: Jar} # here"}
- {code: invalid-schema, says: oneOf, read: "---\ntypes:\n  Jar: {type: object, oneOf: [{required: [a]}, {required: [b]}]}\n  A: {derive: Jar} # here"}
- {code: reference-cycle, says: holds this, read: "---\ntypes:\n  A: {derive: A} # here"}
- {code: reference-cycle, says: holds this, read: "---\ntypes:\n  A: {derive: B}\n  B: {allOf: [C]}\n  C: {derive: A} # here"}
- {code: unknown-keyword, says: omit, output: "{type: object, omit: [a]}"}

# Earlier ids, deprecation, audiences, optional keys and jobs.
- {code: duplicate-id, says: formerly, read: "formerly: [a] # here"}
- {code: duplicate-id, says: "`b`", read: "formerly: [b]\n---\nid: b # here\neffect: read\nbindings: {rest: GET /b}"}
- {code: reserved-name, says: built-in, read: "formerly: [ops.list] # here"}
- {code: invalid-value, says: date, read: "deprecated: {sunset: 2027-02-30} # here"}
- {code: invalid-value, says: date, read: "deprecated: {sunset: 2027-6-1} # here"}
- {code: contradiction, says: before, read: "deprecated: {since: 2027-01-02, sunset: 2027-01-01} # here"}
- {code: unknown-operation, says: no operation, read: "deprecated: {use: other} # here"}
- {code: contradiction, says: very, read: "deprecated: {use: a} # here"}
- code: contradiction
  says: outsiders
  read: "deprecated: {use: b} # here\n---\nid: b\neffect: read\naudience: internal\nbindings: {rest: GET /b}"
- {code: contradiction, says: audience, read: "audience: internal\nanonymous: true # here"}
- {code: contradiction, says: "auth: none", read: "audience: internal # here", settings: "auth: none"}
- {code: contradiction, says: optional, mutation: "idempotency: optional\ncost: 1 # here"}
- {code: contradiction, says: optional, mutation: "idempotency: optional\nworkflow: true # here"}
- {code: contradiction, says: optional, mutation: "idempotency: optional\nanonymous: true # here"}
- {code: reserved-name, says: idempotencyKey, mutation: "idempotency: optional\ninputSchema: {properties: {idempotencyKey: string}} # here"}
- {code: contradiction, says: durable, rest: "{omit: A job.}"}
- {code: contradiction, says: only handlers, text: "id: a\neffect: read\ntask: durable\nbindings:\n  rest: {omit: A job.}\n  cli: a # here"}
- {code: unknown-value, says: refuse, settings: "unknownMembers: refused # here\n"}
- {code: contradiction, says: no effect to find, read: "recover: true # here"}
- {code: contradiction, says: knows the call by its key, mutation: "idempotency: none\nrecover: true # here"}
- {code: wrong-type, says: "true", mutation: "recover: always # here"}

# Rules and the gateway
- {code: contradiction, says: policy_may_require, read: "rules: {hold: 'true'} # here"}
- {code: contradiction, says: cost, mutation: "rules: {price: '5'} # here"}
- {code: contradiction, says: safe to repeat, read: "upstreamKey: Idempotency-Key # here"}
- {code: unknown-key, says: deny, read: "rules: {denny: []} # here"}
- {code: missing-key, says: reason, read: "rules: {deny: [{if: 'true'}]} # here"}
- {code: wrong-type, says: "{if:", read: "rules: {deny: ['true']} # here"}
- {code: invalid-value, says: 60/m, read: "rateLimit: 60 # here"}
- {code: invalid-value, says: 60/m, read: "rateLimit: 0/m # here"}
- {code: invalid-value, says: 60/m, read: "rateLimit: 5/week # here"}
- {code: reserved-name, says: HTTP itself, mutation: "upstreamKey: Host # here"}
- {code: unknown-key, says: callerHeader, settings: "upstream: {url: x} # here\n"}
- {code: invalid-value, says: a method and a path, settings: "upstream: {reserved: [/users/search]} # here\n"}
- {code: reserved-name, says: X-Key, settings: "upstream: {auth: {header: x-key}, callerHeader: X-Key} # here\n"}
- code: reserved-name
  says: the gateway itself
  settings: "upstream: {callerHeader: X-Caller}\n"
  text: "id: a\neffect: read\ninputSchema: {properties: {who: string}}\nbindings:\n  rest: {method: GET, path: /a, fields: {who: {in: header, name: x_caller}}} # here\n"
- code: reserved-name
  says: the gateway itself
  settings: "upstream: {auth: {query: key}}\n"
  text: "id: a\neffect: read\ninputSchema: {properties: {key: string}}\nbindings:\n  rest: GET /a # here\n"

# Sign-in
- {code: missing-key, says: tenant, settings: "auth: {oauth: {issuer: 'https://a.test', audience: api}} # here\n"}
- {code: missing-key, says: audience, settings: "auth: {oauth: {issuer: 'https://a.test', tenant: none}} # here\n"}
- {code: unknown-key, says: people, settings: "auth: {oauth: {issuer: 'https://a.test', audience: api, tenant: none, peple: [a]}} # here\n"}
- {code: invalid-value, says: issuer's URL, settings: "auth: {oauth: {issuer: 'http://a.test', audience: api, tenant: none}} # here\n"}
- {code: invalid-value, says: issuer's URL, settings: "auth: {oauth: {issuer: 'http://localhost:1@a.test', audience: api, tenant: none}} # here\n"}
- {code: invalid-value, says: issuer's URL, settings: "auth: {oauth: {issuer: 'https://a.test/.well-known/openid-configuration', audience: api, tenant: none}} # here\n"}
- {code: invalid-name, says: client, settings: "auth: {oauth: {issuer: 'https://a.test', audience: api, tenant: none, people: [a b]}} # here\n"}
- {code: contradiction, says: ID tokens, settings: "auth: {oauth: {issuer: 'https://a.test', audience: api, tenant: none, people: [api]}} # here\n"}
- {code: invalid-value, says: one issuer, settings: "auth:\n- oauth: {issuer: 'https://a.test', audience: api, tenant: none}\n- oauth: {issuer: 'https://b.test', audience: api, tenant: none} # here\n"}
- {code: invalid-value, says: a part of, settings: "auth: {all: [{query: a}, {oauth: {}}]} # here\n"}
- {code: invalid-value, says: service's own, settings: "upstream: {auth: {oauth: {issuer: 'https://a.test', audience: api, tenant: none}}} # here\n"}
- {code: invalid-value, says: service's own, rest: "{method: GET, path: /a, auth: {oauth: {issuer: 'https://a.test', audience: api, tenant: none}}}"}
- {code: reserved-name, says: issuer, settings: "auth: {oauth: {issuer: 'https://a.test', audience: api, tenant: none}}\n", rest: GET /.well-known/oauth-protected-resource}
