# Gitea's document lacks the route of an attachment's content, which is outside its prefix.
id: attachment.download
description: Get the content of an attachment.
effect: read
inputSchema: {type: object, required: [uuid], properties: {uuid: string}}
outputSchema: ops.Artifact
bindings:
  rest: {method: GET, path: "/attachments/{uuid}", server: /, responses: [{encoding: raw}]}
  cli: attachment download <uuid>
