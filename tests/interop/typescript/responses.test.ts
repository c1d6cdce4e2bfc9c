// What the SDK makes of responses: from `opgen mock`, and from a server that opgen did not make.

import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync, gzipSync } from "node:zlib";

import { createClient, createFiles } from "forms-sdk";

import { TRANSPORTS, all, bytesOf, failure, peer } from "./peer.js";

const { FORMS_URL: baseUrl = "", FORMS_SECRET: token } = process.env;
const bytes = Buffer.from([0, 255, 13, 10, 128]);

for (const [name, options] of TRANSPORTS) {
  test(`each form of an answer gives the record's output (${name})`, async () => {
    const { reports, send, feed } = createClient({ baseUrl, token, ...options });
    const { status, report } = await reports.get({ id: "ready" });
    assert.deepEqual(
      [status, report?.id, report?.content.type],
      [200, "artifact_report", "text/html"],
    );
    assert.deepEqual(await reports.get({ id: "later", theme: "a b;é" }), {
      ticket: { x: 1 },
      status: 202,
      visit: "50% é+",
    });
    assert.deepEqual(await reports.get({ id: "moved" }), { status: 302, url: "/elsewhere" });
    assert.equal(await send.text({ text: "é\n1" }), "<p>é</p>");
    await send.raw({ file: new Blob([bytes]) });
    assert.deepEqual(await all(await feed.points()), [{ x: 1 }, { x: 2 }]);

    const problem = failure(await reports.get.try({ id: "wrong" }));
    assert(problem.declared === "api_error");
    assert.deepEqual([problem.code, problem.data.reason satisfies string], ["api_error", "wrong"]);
  });

  test(`a foreign file keeps its bytes, and can be sent on (${name})`, async (t) => {
    const headers = {
      "content-type": "image/gif",
      "content-disposition": `attachment; filename="a;b"; filename*=UTF-8''%C3%A9.gif`,
    };
    const foreign = await peer(
      t,
      (response) => response.writeHead(200, headers).end(bytes),
      options,
    );
    const { report = assert.fail() } = await foreign.client.reports.get({ id: "1" });
    assert.deepEqual([report.label, report.mediaType, report.bytes], ["é.gif", "image/gif", 5]);
    assert.deepEqual(await bytesOf(report.content), bytes);
    assert.deepEqual(Buffer.from(await createFiles(foreign).download(report)), bytes);
    await foreign.client.send.raw({ file: report });
    const [, sent, ...others] = foreign.seen;
    assert.deepEqual([sent?.body, sent?.headers["content-type"], others], [bytes, "image/gif", []]);
  });
}

test("each alternative of `auth` is accepted", async () => {
  for (const name of ["bearer", "session", "key"]) {
    await createClient({ baseUrl, credentials: { [name]: token } }).send.parts();
  }
  const wrong = createClient({ baseUrl, credentials: { other: token } });
  assert.equal(failure(await wrong.send.parts.try()).code, "unauthenticated");
});

test("a text is read by its charset, and bytes that are none become a file", async (t) => {
  let type = "text/html; charset=windows-1252";
  const { client } = await peer(t, (response) =>
    response.writeHead(200, { "content-type": type }).end(Buffer.of(0x80, 0xe9)),
  );
  assert.equal(await client.send.text({ text: "" }), "€é");
  type = "text/html";
  const file = (await client.send.text({ text: "" })) as unknown as {
    label: string;
    content: Blob;
  };
  assert.deepEqual([file.label, await bytesOf(file.content)], ["text", Buffer.of(0x80, 0xe9)]);
});

test("gzip and deflate are undone, up to a limit", async (t) => {
  let [coding, body] = ["", Buffer.of()];
  const { client } = await peer(t, (response) =>
    response.writeHead(200, { "content-encoding": coding }).end(body),
  );
  const ask = (...answer: [string, typeof body]) => (
    ([coding, body] = answer),
    client.reports.list()
  );
  assert.deepEqual(await ask("gzip", gzipSync("[1]")), [1]);
  assert.deepEqual(await ask("deflate", deflateSync("[2]")), [2]);
  assert.equal(await ask("gzip", Buffer.of()), null);
  await assert.rejects(
    ask("gzip", gzipSync("[1]").subarray(0, -4)),
    /internal: The answer can't be inflated/,
  );
  await assert.rejects(ask("br", bytes), /internal: .* neither gzip nor deflate/);
  await assert.rejects(
    ask("gzip", gzipSync(Buffer.alloc(33 << 20))),
    /internal: The answer inflates to over/,
  );
});

test("a foreign error keeps the code of its status, and names the narrowest declared one", async (t) => {
  const { client } = await peer(t, (response, { url }) =>
    response.writeHead(Number(url.slice(-3))).end('{"reason":"r"}'),
  );
  const problems = [];
  for (const id of ["404", "410", "500"]) {
    const { code, declared, data } = failure(await client.reports.get.try({ id }));
    problems.push([code, declared, data]);
  }
  assert.deepEqual(problems[0], ["not_found", "api_error", { reason: "r" }]);
  assert.deepEqual(problems[1]?.slice(1), ["gone", '{"reason":"r"}']);
  assert.deepEqual(problems[2], ["internal", undefined, { reason: "r" }]);
});

test("pages follow `Link`, and never to another host", async (t) => {
  const links = [
    '</first>; rel=prev; title="a, <b>; rel=next", <?page=2,3&key=old>; rel="last next"',
    "<http://127.0.0.1:2/api/v1/reports?page=4>; rel=next",
    "<http://127.0.0.1:2/other>; rel=next",
  ];
  const { client, seen } = await peer(
    t,
    (response) =>
      response
        .writeHead(200, { link: links.shift() ?? "<?again>; rel=next" })
        .end(`[${seen.length}]`),
    { token: "t" },
  );
  const found: (number | bigint)[] = [];
  await assert.rejects(
    all(client.reports.list.items(), found),
    /internal: The next page is on another server/,
  );
  assert.deepEqual(found, [1, 2, 3]);
  assert.deepEqual(
    seen.map(({ url }) => url.replace("/api/v1/reports", "")),
    ["?key=t", "?page=2,3&key=t", "?page=4&key=t"],
  );
  await assert.rejects(
    all(client.reports.list.pages()),
    /internal: The pages never end: the server gave one link twice/,
  );
});
