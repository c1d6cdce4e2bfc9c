# What fails or warns in the suite, as `SCENARIO` or `SCENARIO:CHECK`, by the feature that opgen does not offer.

"Prompts: a record is an operation, and becomes a tool":
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - caching:sep-2549-prompts-list-caching-hints
  - input-required-result-non-tool-request

"Completion: it serves only prompts and templates of resources":
  - completion-complete

"Resources at fixed URIs, templates and subscriptions: the only resources are callers' files, which never change":
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe

"Bare text, images and audio in a result: an output is JSON, and a file is a link to a resource":
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - tasks-request-headers:tasks-headers-tolerate-mcp-method-on-tools-call

"Logging to the host: a handler's log is in its receipt":
  - logging-set-level
  - tools-call-with-logging

"Sampling and roots: a handler works the same on every interface, so it asks nothing of a host":
  - tools-call-sampling
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-capability-check
  - input-required-result-multiple-input-requests
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400

"Forms: no answer through a host may approve a call, so only links are elicited, which the suite does not declare":
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - input-required-result-basic-elicitation
  - input-required-result-result-type
  - input-required-result-missing-input-response
  - input-required-result-ignore-extra-params
  - tasks-mrtr-input
  - tasks-mrtr-composition
  # Its last step answers a form.
  - tasks-dispatch-and-envelope:tasks-result-type-complete-on-non-task-responses

"`requestState`: what a held call needs is in the store":
  - input-required-result-request-state
  - input-required-result-multi-round
  - input-required-result-tampered-state

"Tools that require the tasks extension: a host without it gets the task's view":
  - tasks-required-task-error

"Arguments in headers, by `x-mcp-header`: no record can ask for it":
  - http-custom-header-server-validation

"`$schema`, `$defs` and composition at a schema's root: they are rewritten, since hosts refuse them":
  - json-schema-2020-12
