types:
  Picture:
    description: A PNG file that an action has made, and its size in pixels.
    type: object
    required: [image, width, height]
    properties: {image: ops.Artifact, width: integer, height: integer}
errors:
  unreadable_image: {status: 422, title: The file is no PNG image of at most 4096 by 4096 pixels}
---
id: images.resize
description: Scale a PNG image. Spends credits.
use: [paid]
openWorld: false
cost: 2
inputSchema:
  type: object
  required: [image, width]
  properties:
    image: ops.Artifact
    width: {type: integer, minimum: 1, maximum: 4096}
    height: {type: integer, minimum: 1, maximum: 4096, description: In proportion by default.}
    label: {type: string, default: resized.png, description: What to call the new file.}
outputSchema: Picture
errors: [unreadable_image]
examples:
  - input: {image: {id: artifact_photo}, width: 320}
    output:
      image: {id: artifact_resized, label: resized.png, mediaType: image/png}
      width: 320
      height: 240
bindings:
  rest: POST /v1/images/resize
  mcp: resize_image
  cli: images resize
---
id: images.overlay
description: Draw one PNG image on top of another. Spends credits.
use: [paid]
openWorld: false
cost: 3
inputSchema:
  type: object
  required: [image, overlay]
  properties:
    image: ops.Artifact
    overlay: ops.Artifact
    x: {type: integer, minimum: 0, maximum: 4096, default: 0, description: Pixels from the left.}
    y: {type: integer, minimum: 0, maximum: 4096, default: 0, description: Pixels from the top.}
    label: {type: string, default: overlaid.png, description: What to call the new file.}
outputSchema: Picture
errors: [unreadable_image]
examples:
  - input: {image: {id: artifact_resized}, overlay: {id: artifact_logo}, x: 8, y: 8}
    output:
      image: {id: artifact_overlaid, label: overlaid.png, mediaType: image/png}
      width: 320
      height: 240
bindings:
  rest: POST /v1/images/overlay
  mcp: overlay_image
  cli: images overlay
