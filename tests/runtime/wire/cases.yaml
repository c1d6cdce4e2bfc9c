# What a request must decode to. The client must encode `means` as the same request.
- name: path-is-decoded-once
  input: {text: string}
  rest: {method: GET, path: "/labels/{text}"}
  calls:
    - {url: "/labels/99%25", means: {text: "99%"}}
    - {url: "/labels/%2541", means: {text: "%41"}}
    - {url: "/labels/in%2Fout", means: {text: in/out}}
    - {url: "/labels/c++%20tips", means: {text: "c++ tips"}}
- name: lists-in-the-query
  input: {dock: {type: array, items: string}, row: {type: array, items: integer}}
  rest: {method: GET, path: /boats, fields: {row: {in: query, explode: false}}}
  calls:
    - {url: "/boats?dock=n&dock=s", means: {dock: ["n", s]}}
    - {url: "/boats?dock=n%2Cs", means: {dock: ["n,s"]}}
    - {url: "/boats?row=3,8", means: {row: [3, 8]}}
- name: query-follows-the-schema
  input: {zip: string, limit: integer, open: boolean}
  rest: {method: GET, path: /shops}
  calls:
    - {url: "/shops?zip=00120&limit=5&open=false", means: {zip: "00120", limit: 5, open: false}}
- name: one-name-in-path-and-body
  input: {code: string, new_code: string}
  rest: {method: PATCH, path: "/shelves/{code}.json", fields: {new_code: {in: body, name: code}}}
  calls:
    - {url: /shelves/A1.json, json: {code: B2}, means: {code: A1, new_code: B2}}
- name: whole-body
  input: {tracks: {type: array, items: string}, body: string}
  rest: {method: PUT, path: /playlist, body: tracks, fields: {body: {in: query}}}
  calls:
    - {url: "/playlist?body=x", json: [a, b], means: {tracks: [a, b], body: x}}
- name: fields-named-like-flags-and-locals
  input: {version: string, profile: string, client: string, url: string, max_rows: integer, maxRows: integer}
  rest: {method: POST, path: /firmware}
  calls:
    - {url: /firmware, json: {version: "2", profile: p, client: c, url: u, max_rows: 1, maxRows: 2}, means: {version: "2", profile: p, client: c, url: u, max_rows: 1, maxRows: 2}}
- name: object-in-the-query
  input:
    filter: {type: object, properties: {rank: integer, zip: string, tags: {type: array, items: string}}}
    sort: {type: array, items: {type: object, properties: {by: string}}}
  rest: {method: GET, path: /people}
  calls:
    - {url: "/people?filter%5Brank%5D=2&filter%5Bzip%5D=007", means: {filter: {rank: 2, zip: "007"}}}
    - {url: "/people?filter%5Btags%5D=%5B%22a%22%5D", means: {filter: {tags: [a]}}}
    - {url: "/people?sort=%5B%7B%22by%22%3A%22age%22%7D%5D", means: {sort: [{by: age}]}}
    - {url: "/people?filter[tags]=a&filter[tags]=b+c", means: {filter: {tags: [a, b c]}}, readOnly: true}
    - {url: "/people?filter=%7B%22rank%22%3A2%7D", means: {filter: {rank: 2}}, readOnly: true}
- name: commas-in-joined-lists
  input: {names: {type: array, items: string}, rows: {type: array, items: integer}}
  rest: {method: GET, path: /seats, fields: {names: {in: query, explode: false}, rows: {in: query, explode: false}}}
  calls:
    - {url: "/seats?names=a%2Cb,c", means: {names: ["a,b", c]}}
    - {url: "/seats?rows=3%2C8", means: {rows: [3, 8]}, readOnly: true}
- name: unions-in-the-query
  input: {id: {anyOf: [integer, string]}, note: {type: [string, "null"]}, size: {type: [integer, "null"]}}
  rest: {method: GET, path: /runs}
  calls:
    - {url: "/runs?id=5&note=null", means: {id: 5, note: "null"}}
    - {url: "/runs?id=%225%22", means: {id: "5"}}
    - {url: "/runs?id=1.5", means: {id: "1.5"}}
    - {url: "/runs?size=null", means: {}, readOnly: true}
- name: wire-names-with-brackets
  input: {ids: {type: array, items: integer}, after: string}
  rest: {method: GET, path: /logs, fields: {ids: {in: query, name: "ids[]"}, after: {in: query, name: "page[after]"}}}
  calls:
    - {url: "/logs?ids%5B%5D=1&ids%5B%5D=2&page%5Bafter%5D=x", means: {ids: [1, 2], after: x}}
- name: form
  input: {amount: integer, meta: {type: object, additionalProperties: string}, to: {type: array, items: string}}
  rest: {method: POST, path: /charges, encoding: form}
  calls:
    - {url: /charges, form: "amount=5&meta%5Border%5D=7&to=a%26b&to=c", means: {amount: 5, meta: {order: "7"}, to: ["a&b", c]}}
- name: whole-form
  input: {charge: {type: object, properties: {amount: integer, card: {type: object, properties: {cvc: string}}}}}
  rest: {method: POST, path: /cards, encoding: form, body: charge}
  calls:
    - {url: /cards, form: "amount=5&card%5Bcvc%5D=123", means: {charge: {amount: 5, card: {cvc: "123"}}}}
- name: headers
  input: {trace: string, hops: {type: array, items: integer}}
  rest: {method: GET, path: /ping, fields: {trace: {in: header, name: X-Trace}, hops: {in: header, name: X-Hops}}}
  calls:
    - {url: /ping, headers: {x-trace: "a, b%20", x-hops: "1,2"}, means: {trace: "a, b%20", hops: [1, 2]}}
    - {url: /ping, headers: {x-hops: "1, 2"}, means: {hops: [1, 2]}, readOnly: true}
- name: mixed-segment
  input: {stem: string, kind: string}
  rest: {method: GET, path: "/dl/v{stem}.{kind}"}
  calls:
    - {url: /dl/v1.2.zip, means: {stem: "1.2", kind: zip}}
    - {url: /dl/v%31.%74%61%72%2E%67%7A, means: {stem: "1", kind: tar.gz}}
- name: many-segments
  input: {path: string}
  rest: {method: GET, path: "/files/{path+}/raw"}
  calls:
    - {url: /files/a/b%20c/raw/raw, means: {path: a/b c/raw}}
- name: literal-that-needs-escapes
  input: {id: integer}
  rest: {method: GET, path: "/städte/{id}"}
  calls:
    - {url: /st%C3%A4dte/1, means: {id: 1}}
    - {url: /st%c3%a4dte/1, means: {id: 1}, readOnly: true}
- name: tie-a-dot-first-by-id
  input: {a: string, b: string}
  rest: {method: GET, path: "/tie/{a}.{b}"}
  calls:
    - {url: /tie/%78%2D%79.%7A, means: {a: x-y, b: z}}
- name: tie-b-hyphen-first-by-text
  input: {a: string, b: string}
  rest: {method: GET, path: "/tie/{a}-{b}"}
  calls:
    - {url: /tie/x-y.z, means: {a: x, b: y.z}}
