# Names and prose that mean something to JavaScript or TypeScript. They must compile and stay text.
types:
  Array: {type: array, items: Record}
  Record: {type: object, additionalProperties: Object}
  Object: {type: object, properties: {constructor: string, toString: integer, __proto__: string, then: Promise}}
  Promise: {type: string, enum: ["${1}", "`", "*/", "\u2028", "</script>"]}
  promise: {const: {__proto__: [1, 9007199254740993]}}
  Exclude: {properties: {a: string}}
  globalThis: {allOf: [Exclude, {type: object, properties: {b: promise}}]}
  Many: {oneOf: [{required: [a]}, {required: [b]}, {required: [c]}, {required: [d]}, {required: [e]}], type: object}
errors:
  constructor: {status: 409, title: "*/ throw 1; /*", dataSchema: {type: object, properties: {sdk: Array, all: globalThis}}}
---
id: then
title: "*/ export const escaped = 1; /*"
description: "`*/` and **/\n@deprecated {@link x} @ts-expect-error\u2028//# sourceMappingURL=x\n/ ends in *"
effect: read
errors: [constructor]
inputSchema:
  type: object
  properties:
    __proto__: {type: string, description: "*/"}
    constructor: {type: string, default: "\u2029"}
    hasOwnProperty: boolean
    "": string
    "a b\"\\": Many
    new: Object
    "0": integer
outputSchema: Object
bindings: {rest: {method: POST, path: /t/1, fields: {constructor: {in: query}}}}
--- {id: constructor.prototype, effect: read, bindings: {rest: GET /t/2}}
--- {id: hasOwnProperty.call, effect: read, bindings: {rest: GET /t/3}}
--- {id: jobs.then, effect: read, bindings: {rest: GET /t/4}}
--- {id: jobs.toJSON, effect: read, bindings: {rest: GET /t/5}}
--- {id: jobs.run, effect: read, bindings: {rest: GET /t/6}}
--- {id: jobs.run.name, effect: read, bindings: {rest: GET /t/7}}
--- {id: Jobs.run, effect: read, bindings: {rest: GET /t/8}}
--- {id: jobs.list_all, effect: read, bindings: {rest: GET /t/9}}
--- {id: jobs.listAll, effect: read, bindings: {rest: GET /t/10}}
--- {id: default.delete, effect: read, bindings: {rest: GET /t/11}}
--- {id: client.class, effect: read, bindings: {rest: GET /t/12}}
--- {id: sdk.get-one, effect: read, bindings: {rest: GET /t/13}}
--- {id: nul.index, effect: read, bindings: {rest: GET /t/14}}
--- {id: problem.methods, effect: read, bindings: {rest: GET /t/15}}
