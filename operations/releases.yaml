id: releases.upload
description: Give a service the bundle that it runs, in place of the last.
use: [write]
idempotency: optional
recover: true
inputSchema:
  type: object
  required: [service_id, bundle]
  properties:
    service_id: string
    bundle: ops.Artifact
    note: {type: string, maxLength: 200}
outputSchema:
  x-rust-name: Release
  type: object
  required: [version, sha256]
  properties: {version: integer, sha256: string, note: string}
errors: [not_found]
examples:
  - input: {service_id: s1, bundle: {id: artifact_bundle}, note: First}
    output: {version: 1, sha256: 9f86d081, note: First}
bindings:
  rest: {method: POST, path: "/v1/services/{service_id}/release", encoding: multipart, status: 201}
  mcp: upload_release
  cli: releases upload <service_id>
---
id: releases.download
description: Get the bundle that a service runs.
effect: read
inputSchema:
  type: object
  required: [service_id]
  properties: {service_id: string}
outputSchema: ops.Artifact
errors: [not_found]
examples:
  - input: {service_id: s1}
    output: {id: artifact_bundle, label: site.tar, mediaType: application/x-tar}
bindings:
  rest:
    method: GET
    path: /v1/services/{service_id}/release
    responses: [{encoding: raw}]
  mcp: download_release
  cli: releases download <service_id>
