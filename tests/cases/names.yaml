# Operations and errors whose names mean something to Rust, Cargo or Windows. They must compile.
types:
  Client: {type: object, properties: {type: string, fn: string, crate: string}}
  Serialize: {type: string, enum: [Err, Error]}
  D: {oneOf: [Client, Serialize]}
  "größe 2": integer
errors:
  other: {status: 409, title: "<b>[x]</b>"}
  self: {status: 422, title: Self, dataSchema: {type: object, properties: {d: D, n: "größe 2"}}}
  none: {status: 410, title: None, dataSchema: {type: [string, "null"]}}
--- {id: new, effect: read, errors: [other, self, none, not_found], bindings: {rest: GET /n/1}}
--- {id: root.clone, effect: read, deprecated: true, bindings: {rest: GET /n/2}}
--- {id: types.type, effect: read, outputSchema: Client, bindings: {rest: GET /n/3}}
--- {id: con.into, effect: read, bindings: {rest: GET /n/4}}
--- {id: self.len, effect: read, bindings: {rest: GET /n/5}}
--- {id: a-b.get_x, effect: read, bindings: {rest: GET /n/6}}
--- {id: a_b.getX, effect: read, bindings: {rest: GET /n/7}}
--- {id: a_b.get-x, effect: read, bindings: {rest: GET /n/8}}
--- {id: serde.drop, effect: read, x-rust-name: Drop, bindings: {rest: GET /n/9}}
--- {id: new.new, effect: read, bindings: {rest: GET /n/10}}
--- {id: api.next, effect: read, bindings: {rest: GET /n/11}}
--- {id: std.from_str, effect: read, bindings: {rest: GET /n/12}}
--- {id: service.a.b, effect: read, bindings: {rest: GET /n/13}}
--- {id: mock.mock, effect: read, bindings: {rest: GET /n/14}}
--- {id: rustfmt.register, effect: read, bindings: {rest: GET /n/15}}
--- {id: lib.main, effect: read, bindings: {rest: GET /n/16}}
--- {id: mod.default, effect: read, bindings: {rest: GET /n/17}}
--- {id: main.as_ref, effect: read, bindings: {rest: GET /n/18}}
--- {id: client.client, effect: read, bindings: {rest: GET /n/19}}
--- {id: Self.super, effect: read, bindings: {rest: GET /n/20}}
--- {id: core.to_owned, effect: read, bindings: {rest: GET /n/21}}
--- {id: runtime.is_empty, effect: read, bindings: {rest: GET /n/22}}
--- {id: tokio.await, effect: read, bindings: {rest: GET /n/23}}
--- {id: errors.gen, effect: read, errors: [self], bindings: {rest: GET /n/24}}
--- {id: handlers.into_iter, effect: read, bindings: {rest: GET /n/25}}
--- {id: probe_api.eq, effect: read, bindings: {rest: GET /n/26}}
--- {id: result.ok, effect: read, bindings: {rest: GET /n/27}}
--- {id: tests.foo, effect: read, bindings: {rest: GET /n/28}}
--- {id: clone, effect: read, bindings: {rest: GET /n/29}}
--- {id: api, effect: read, bindings: {rest: GET /n/30}}
--- {id: rules.deny, effect: read, rules: {deny: [{if: "caller.name.matches('^anon')", reason: "*/ \"No\" {{"}]}, bindings: {rest: GET /n/rules}}
--- {id: undo.type, effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, recover: true, bindings: {rest: POST /n/r1}}
--- {id: undo.it, effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, recover: true, outputSchema: Client, errors: [self], bindings: {rest: POST /n/r2}}
--- {id: undo.recover_it, effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, recover: true, bindings: {rest: POST /n/r3}}
--- {id: undo.other, effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, recover: true, x-rust-name: it_, bindings: {rest: POST /n/r4}}
--- {id: test_context.get, effect: read, bindings: {rest: GET /n/r5}}
