# A photo made small, with a logo on it. Upload both, and put their ids in place of PHOTO and LOGO.
nodes:
  - id: small
    operation: images.resize
    input: {image: {id: PHOTO}, width: 320}
  - id: branded
    operation: images.overlay
    input: {overlay: {id: LOGO}, x: 8}
    bind:
      /image: {from: small, pointer: /image}
