// The SDK against a server that opgen did not make: numbers, names, failures and no retry.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type TestContext, test } from "node:test";

import { type ClientOptions, ProblemError, type Result, createClient } from "probe-sdk";
import { parseJson, stringifyJson } from "probe-sdk";
import * as codeMode from "probe-sdk/code-mode";

interface Seen {
  url: string;
  key: unknown;
  body: string;
}

/** A client of a server that answers with the text that `answer` gives, or as it sees fit. */
async function served(
  t: TestContext,
  answer: (seen: Seen, response: ServerResponse) => string | undefined,
  options: Partial<ClientOptions> = {},
) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const key = request.headers["idempotency-key"];
    const one = { url: request.url ?? "", key, body: await text(request) };
    seen.push(one);
    const body = answer(one, response);
    if (body !== undefined) response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () => server.close().closeAllConnections();
  t.after(close);
  return { client: createClient({ baseUrl, ...options }), baseUrl, seen, close };
}

function failure<P>(result: Result<unknown, P>): P {
  assert(!result.ok);
  return result.problem;
}

test("a 64-bit integer keeps every digit in both directions", async (t) => {
  const { client, seen } = await served(t, ({ body }) => body || "{}");
  const edges = [-(2n ** 63n), -(2n ** 53n), 2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n];
  for (const id of [...edges, 0, Number.MAX_SAFE_INTEGER]) {
    const sent = { id, any: [id, `"${id}\\`, { id }], next: { id } };
    assert.deepEqual(await client.numbers.put(sent), sent);
    await client.numbers.get({ id });
    assert.equal(seen.at(-1)?.url, `/numbers?id=${id}`);
  }
  const { id, small, ratio } = await client.numbers.put({ id: 5n, small: 1, ratio: 2 ** 60 });
  const plain: (number | undefined)[] = [small, ratio];
  assert.deepEqual([id, ...plain], [5, 1, 2 ** 60]);
  const written = parseJson("[1e18, 9007199254740993.0, 1e300, 0.1234567890123456789]");
  assert.deepEqual(written, [10n ** 18n, 2n ** 53n + 1n, 1e300, 0.12345678901234568]);
  assert.match(stringifyJson(client.numbers.get.inputSchema), /"type":"integer"/);
});

test("a value that JSON would alter is refused, and nothing is sent", async (t) => {
  const { client, seen } = await served(t, () => "{}");
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const rounded = failure(await client.numbers.put.try({ next: { id: 2 ** 53 } }));
  assert.deepEqual(
    rounded.errors?.map((fault) => fault.pointer),
    ["/next/id"],
  );
  for (const any of [
    NaN,
    Infinity,
    [undefined],
    new Map(),
    () => 1,
    "\ud800",
    new Date(NaN),
    cycle,
  ]) {
    const problem = failure(await client.numbers.put.try({ any }));
    assert.equal(problem.code, "invalid_input");
    assert.match(problem.errors?.[0]?.pointer ?? "", /^\/any/);
  }
  assert.equal(seen.length, 0);
  await client.numbers.put({ id: undefined, any: new Date(0) });
  assert.equal(seen[0]?.body, '{"any":"1970-01-01T00:00:00.000Z"}');
});

test("hostile names are plain members, and nothing calls an operation by accident", async (t) => {
  const { client, seen } = await served(t, ({ body }) => body || "{}");
  assert.equal(await client, client);
  assert.equal(await client.jobs, client.jobs);
  assert.equal(JSON.stringify(client.jobs), '{"run":{}}');
  assert.equal(seen.length, 0);

  const input = parseJson('{"__proto__": "own", "": "x"}') as object;
  const output = await client.then$(input);
  assert.deepEqual(Object.entries(output), Object.entries(input));
  assert.equal(seen[0]?.url, "/t/1");
  assert(Object.hasOwn(client.then$.inputSchema.properties as object, "__proto__"));
  const { jobs } = client;
  const methods = [client.constructor$.prototype, client.hasOwnProperty.call, jobs.then$];
  methods.push(jobs.toJSON$, jobs.run$, jobs.run.name, client.Jobs.run, jobs.list_all$);
  methods.push(jobs.listAll$, client.default.delete, client.client.class, client.sdk.getOne);
  for (const [at, method] of methods.entries()) {
    await method();
    assert.equal(seen.at(-1)?.url, `/t/${at + 2}`);
  }
});

test("an input's schema stands alone", async (t) => {
  const { client } = await served(t, () => "");
  const { properties, $defs } = client.numbers.put.inputSchema as Record<string, object>;
  assert.deepEqual(Object.keys($defs ?? {}), ["Wide"]);
  assert.deepEqual(Object.keys(properties ?? {}), ["id", "small", "ratio", "any", "next"]);
});

test("no failure is retried and no redirect is followed", async (t) => {
  let status = 0;
  const { client, seen } = await served(t, (_, response) => {
    if (status === 0) return void response.destroy();
    response.writeHead(status, { "retry-after": "0", location: "/numbers" });
    return "";
  });
  const codes = [];
  for (status of [0, 307, 408, 421, 429, 503]) {
    codes.push(failure(await client.numbers.get.try()).code);
    codes.push(failure(await client.numbers.put.try()).code);
  }
  assert.equal(seen.length, codes.length);
  assert.deepEqual(codes.slice(0, 3), ["unavailable", "outcome_unknown", "unexpected_status"]);
  // A proxy gives 408 and 503 also after it has passed a mutation on.
  for (const at of [4, 10]) {
    assert.deepEqual(codes.slice(at, at + 2), ["unavailable", "outcome_unknown"]);
  }
});

test("a task that can't be read is not said to have done nothing", async (t) => {
  let done = false;
  const { client } = await served(t, ({ url }, response) => {
    if (done && !url.endsWith("/result")) return '{"id":"t","done":true,"pollAfterMs":0}';
    response.writeHead(503);
    return "";
  });
  for (done of [false, true]) {
    const { code, data } = failure(await client.rows.sort.wait.try("t"));
    const { taskId, cause } = data as { taskId: string; cause: { code: string } };
    assert.deepEqual([code, taskId, cause.code], ["outcome_unknown", "t", "unavailable"]);
  }
});

for (const [name, options] of [
  ["Node's client", {}],
  ["fetch", { fetch }],
] as const) {
  test(`${name} tells a server never reached from an answer that never came`, async (t) => {
    const stop = new AbortController();
    const silent = await served(t, () => void stop.abort(), options);
    const { signal } = stop;
    assert.equal(
      failure(await silent.client.numbers.put.try({}, { signal })).code,
      "outcome_unknown",
    );
    assert.equal(failure(await silent.client.numbers.put.try({}, { signal })).code, "unavailable");
    assert.equal(silent.seen.length, 1);
    const hasty = createClient({ baseUrl: silent.baseUrl, timeoutMs: 30, ...options });
    assert.match(failure(await hasty.numbers.get.try()).detail ?? "", /it timed out/);

    const gone = await served(t, () => "", options);
    gone.close();
    assert.equal(failure(await gone.client.numbers.put.try()).code, "unavailable");
    const echo = await served(t, ({ body }) => body, options);
    assert.deepEqual(await echo.client.numbers.put({ any: "é" }), { any: "é" });
  });
}

test("pages come one at a time, each under its own key, and a circle ends", async (t) => {
  const answers = [
    '{"rows":["a"],"next":9007199254740993}',
    '{"rows":null,"next":0}',
    '{"rows":["b"]}',
  ];
  const { client, seen } = await served(t, () => answers.shift() ?? '{"next":1}');
  const rows: [string, number][] = [];
  for await (const row of client.rows.take.items({}, { idempotencyKey: "k" }))
    rows.push([row, seen.length]);
  assert.deepEqual(rows, [
    ["a", 1],
    ["b", 3],
  ]);
  const sent = seen.map(({ key, body }) => `${key} ${body}`);
  assert.deepEqual(sent, ["k {}", 'k.1 {"after":9007199254740993}', 'k.2 {"after":0}']);
  const circle = client.rows.take.pages({}, { idempotencyKey: "k" });
  await circle.next();
  await circle.next();
  await assert.rejects(circle.next(), /internal: The pages never end/);
});

test("a waiter polls to the end, and code mode's never asks for the result", async (t) => {
  let polls = 0;
  const { client, baseUrl, seen } = await served(t, ({ url }) => {
    if (url.endsWith("/result")) return '{"output":{"id":9007199254740993},"receiptId":"r"}';
    const done = ++polls % 3 === 0;
    return JSON.stringify({ id: "t", status: "running", done, needsPerson: false, pollAfterMs: 0 });
  });
  const program = codeMode.createClient({ baseUrl });
  const task = await program.rows.sort({}, { idempotencyKey: "k" });
  assert(!("wait" in program.rows.sort));
  assert((await codeMode.waitForTask(program, task)).done);
  assert.deepEqual(
    seen.map(({ url }) => url),
    ["/sort", "/_ops/tasks/t", "/_ops/tasks/t"],
  );
  const ended = await client.rows.sort.wait.try("t");
  assert.deepEqual(ended, {
    ok: true,
    output: { id: 2n ** 53n + 1n },
    receiptId: "r",
    replayed: false,
  });
});

test("a base URL or a token that can't be used is refused at once", () => {
  for (const baseUrl of ["localhost:80", "http://a:b@127.0.0.1", "http://127.0.0.1/?", ""]) {
    assert.throws(() => createClient({ baseUrl }), /invalid_input: The base URL/);
  }
  const isRefusal = (error: unknown) =>
    error instanceof ProblemError && error.problem.code === "unauthenticated";
  assert.throws(() => createClient({ baseUrl: "http://127.0.0.1", token: "a\nb" }), isRefusal);
});

test("an optional key is sent when it is given, and never made up", async (t) => {
  const { client, seen } = await served(t, () => "");
  await client.rows.touch({});
  await client.rows.touch({}, { idempotencyKey: "k" });
  assert.deepEqual(
    seen.map((it) => it.key),
    [undefined, "k"],
  );
});
