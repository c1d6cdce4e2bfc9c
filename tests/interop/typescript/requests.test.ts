// What the SDK sends: the Rust client's bodies and styles, credentials, and each call's server.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";

import { createClient } from "forms-sdk";
import * as probe from "probe-sdk";

import { type Seen, TRANSPORTS, failure, peer } from "./peer.js";

const bytes = Uint8Array.from([0, 255, 13, 10, 128]);

/** Without what differs from one request or transport to the next. */
function essence({ url, headers, body }: Seen) {
  const names = [
    "accept",
    "content-type",
    "content-length",
    "content-disposition",
    "cookie",
    "x-at",
  ];
  const whole = JSON.stringify([url, names.map((name) => headers[name]), body.toString("latin1")]);
  return whole.replace(/[0-9a-f]{32}/g, "boundary");
}

for (const [name, options] of TRANSPORTS) {
  test(`bodies, styles and cookies are the Rust client's (${name})`, async (t) => {
    const { client, baseUrl, seen } = await peer(t, (response) => response.end(), options);
    const [path, at] = [`${name} "é".png`, { x: 1, y: "a b/é" }];
    writeFileSync(path, bytes);
    const file = new File([bytes], path, { type: "image/png" });
    const rest = { note: "a\nb", ids: [1, 2], at };
    const styles = {
      ...{ key: at, spread: at, joined: at, pipes: ["a,b", "c"], json: [], header: { x: 1 } },
      ...{ deep: { a: [1, { b: "&" }], c: null }, theme: "a=b; é", seen: [1, 2] },
    };
    const json = (input: object) => ["--input-json", JSON.stringify(input)];
    const calls: [() => Promise<unknown>, string[]][] = [
      [() => client.send.parts(rest), ["parts", ...json(rest)]],
      [
        () => client.send.parts({ ...rest, files: [file, file] }),
        ["parts", ...json(rest), "--files", `@${path}`, "--files", `@${path}`],
      ],
      [() => client.send.raw({ file }), ["raw", "--file", `@${path}`]],
      [() => client.send.text({ text: "é\r\n" }), ["text", ...json({ text: "é\r\n" })]],
      [() => client.send.styles(styles), ["styles", ...json(styles)]],
    ];
    for (const [call, words] of calls) {
      await call();
      const command = ["call", "send", ...words, "--base-url", baseUrl];
      const placed = command.map((word) => word.replace(/^@/, `@${process.cwd()}/`));
      await promisify(execFile)(process.env.OPGEN ?? "", ["-C", "forms", ...placed]);
      const [ours, theirs] = seen.splice(0).map(essence);
      assert.equal(ours, theirs);
    }
  });
}

test("a value that its style can't hold is refused, and no file goes up", async (t) => {
  const { client, seen } = await peer(t, (response) => response.end());
  const styled = failure(
    await client.send.styles.try({ key: { x: 1 }, pipes: ["a|b"], deep: { "[": 1 } }),
  );
  assert.equal(styled.code, "invalid_input");
  assert.deepEqual(
    styled.errors?.map(({ pointer }) => pointer),
    ["/deep", "/pipes"],
  );
  const misplaced = failure(
    // @ts-expect-error: only a file's place takes a Blob.
    await client.send.parts.try({ note: new Blob([]), cover: { image: new Blob([]) } }),
  );
  assert.deepEqual(misplaced.errors, [{ pointer: "/note", detail: "is no JSON value" }]);
  assert.equal(seen.length, 0);
});

test("a file that no part can carry is uploaded first", async (t) => {
  const { client, seen } = await peer(t, (response) => response.end('{"id":"artifact_1"}'));
  await client.send.parts({ cover: { image: new File([bytes], "a b") } });
  assert.deepEqual(
    seen.map(({ url, body }) => [url, body]),
    [
      ["/api/v1/_ops/artifacts?label=a+b", Buffer.from(bytes)],
      ["/api/v1/parts", Buffer.from('{"cover":{"image":{"id":"artifact_1"}}}')],
    ],
  );
});

test("credentials go by their names, beside a cookie field, and into no message", async (t) => {
  const secrets = { token: "t", credentials: { Session: "a b", key: "s3cret&" } };
  const { client, baseUrl, seen } = await peer(
    t,
    (response, { url }) => response.writeHead(307, { location: url }).end(),
    secrets,
  );
  const moved = failure(await client.reports.get.try({ id: "1", theme: "dark" }));
  const { url, headers } = seen[0] ?? assert.fail();
  assert.deepEqual(
    [url, headers.authorization, headers.cookie],
    ["/api/v1/reports/1?key=s3cret%26", "Bearer t", "theme=dark; session=a%20b"],
  );
  assert.equal(
    moved.detail,
    "The server answered 307; the redirect to /api/v1/reports/1 is not followed",
  );
  const fetch = (url: string) => Promise.reject(new Error(`${url} failed`));
  const lost = failure(await createClient({ baseUrl, ...secrets, fetch }).reports.list.try());
  assert.equal(lost.code, "unavailable");
  assert.doesNotMatch(JSON.stringify(lost), /s3cret/);
});

test("an operation's own server gets only the credentials that are set for it", async () => {
  const sent: string[] = [];
  const fetch = async (url: string, { headers }: RequestInit) => {
    const own = new Headers(headers);
    sent.push(`${url} ${own.get("authorization") ?? own.get("x-key")}`);
    return new Response();
  };
  const hosts = (baseUrl: string, servers = {}) =>
    probe.createClient({ baseUrl, token: "t", credentials: { app: "a" }, servers, fetch }).hosts;
  const [real, mock] = ["http://127.0.0.1:1", "http://127.0.0.1:3/under"];
  await hosts(mock).both();
  await hosts(real).other();
  await hosts(real, { "http://127.0.0.1:2": { token: "own" } }).other();
  await hosts(mock, { "http://127.0.0.1:2/up": { baseUrl: mock } }).other();
  await assert.rejects(
    hosts(mock).other(),
    /invalid_input: This operation has a server of its own/,
  );
  assert.deepEqual(sent, [
    "http://127.0.0.1:3/v2/both?app=a t",
    "http://127.0.0.1:2/up/other null",
    "http://127.0.0.1:2/up/other Bearer own",
    "http://127.0.0.1:3/under/up/other null",
  ]);
});

test("a source is asked for the token before each request, and its failure sends nothing", async (t) => {
  const tokens = ["first", "second"];
  const login = {
    currentToken: async () => tokens.shift() ?? Promise.reject(new Error("signed out")),
  };
  const { baseUrl, seen } = await peer(t, (response) => response.writeHead(404).end());
  const client = createClient({ baseUrl, tokenSource: () => login.currentToken() });
  await client.reports.get.try({ id: "1" });
  await client.reports.get.try({ id: "1" });
  const problem = failure(await client.reports.get.try({ id: "1" }));
  assert.deepEqual(
    [problem.code, problem.detail?.endsWith("signed out")],
    ["unauthenticated", true],
  );
  assert.deepEqual(
    seen.map(({ headers }) => headers.authorization),
    ["Bearer first", "Bearer second"],
  );
});
