// Streams from a server that opgen did not make: framing, limits, failures and leaving.

import assert from "node:assert/strict";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { test } from "node:test";

import { createClient } from "forms-sdk";

import { TRANSPORTS, all, failure, peer } from "./peer.js";

const EVENTS = { "content-type": "text/event-stream" };
const PROBLEM =
  '{"type":"urn:opgen:problem:forbidden","code":"forbidden","status":403,"title":"No"}';

/** A client whose every answer is this text, a byte at a time as it is read. */
function trickling(type: string, text: string) {
  const left = [...Buffer.from(text)];
  const pull = (to: ReadableStreamDefaultController) =>
    left.length > 0 ? to.enqueue(Uint8Array.from(left.splice(0, 1))) : to.close();
  const body = new ReadableStream({ pull }, { highWaterMark: 0 });
  const fetch = async () => new Response(body, { headers: { "content-type": type } });
  return { feed: createClient({ baseUrl: "http://127.0.0.1", fetch }).feed, left };
}

test("items are found wherever the pieces end, and only when they are asked for", async () => {
  const texts = {
    "text/event-stream":
      '\ufeffdata: {"y":\r\ndata:"é"}\r\n\r\n: hi\n\ndata: {"x":2}\r\rdata: [DONE]\n\ndata: 3\n\n',
    "application/x-ndjson": '{"y":"é"}\r\n\n{"x":2}',
    "application/json-seq": '\x1e{\n  "y": "é"\n}\n\x1e{"x":2}\n',
  };
  for (const [type, text] of Object.entries(texts)) {
    const { feed, left } = trickling(type, text);
    const items = await feed.points();
    assert.deepEqual((await items.next()).value, { y: "é" });
    assert.match(Buffer.from(left).toString(), /"x":2/);
    assert.deepEqual(await all(items), [{ x: 2 }]);
  }
  const { feed } = trickling(
    "text/event-stream",
    "event: a\nid: 1\nretry: 5\ndata: x\ndata:  y\n\ndata: cut\n",
  );
  assert.deepEqual(await all(await feed.events()), [
    { event: "a", id: "1", retry: 5, data: "x\n y" },
  ]);
});

for (const [name, options] of TRANSPORTS) {
  test(`a failure is thrown after the items before it (${name})`, async (t) => {
    let ending = "";
    const { client } = await peer(
      t,
      (response) => response.writeHead(200, EVENTS).end(`data: {}\n\n${ending}`),
      options,
    );
    for (const [text, error] of [
      [`event: problem\ndata: ${PROBLEM}\n\n`, /ProblemError: forbidden/],
      [`data: ${"x".repeat(1 << 20)}\n`.repeat(9), /too_large: An item of the stream/],
    ] as const) {
      ending = text;
      const found: unknown[] = [];
      await assert.rejects(all(await client.feed.points(), found), error);
      assert.deepEqual(found, [{}]);
    }
    const refusing = await peer(t, (response) => response.writeHead(403).end(PROBLEM), options);
    assert.equal(failure(await refusing.client.feed.points.try()).code, "forbidden");
  });

  test(`leaving or aborting closes the connection (${name})`, async (t) => {
    let closed: Promise<unknown> | undefined;
    const { client } = await peer(
      t,
      (response) => {
        closed = once(response, "close");
        response.writeHead(200, EVENTS).write("data: {}\n\ndata: {}\n\n");
      },
      options,
    );
    for await (const item of await client.feed.points()) if (item) break;
    await closed;
    await (await client.feed.points()).return();
    await closed;
    const stop = new AbortController();
    const items = await client.feed.points({}, { signal: stop.signal });
    await items.next();
    stop.abort();
    await closed;
    await assert.rejects(items.next(), /unavailable: .* it was aborted/);
  });
}

test("a last line's problem outlasts the broken connection", async (t) => {
  let open: ServerResponse | undefined;
  const { client } = await peer(t, (response) => (open = response).write("{}\n"));
  const items = await client.feed.points();
  await items.next();
  const { socket } = open ?? assert.fail();
  open?.write(`${PROBLEM}\n`, () => socket?.end());
  await once(socket ?? assert.fail(), "close");
  await assert.rejects(items.next(), /ProblemError: forbidden/);
});

test("the timeout bounds no stream, and only the silences of a file", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  /** A body of three lines, each of which takes so long. */
  const slow = (ms: number) => {
    let left = 3;
    const fetch = async (_: string, { signal }: RequestInit) => {
      const pull = (to: ReadableStreamDefaultController) => {
        t.mock.timers.tick(ms);
        signal?.throwIfAborted();
        return left-- > 0 ? to.enqueue(Buffer.from("{}\n")) : to.close();
      };
      return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
    };
    return createClient({ baseUrl: "http://127.0.0.1", timeoutMs: 100, fetch });
  };
  assert.equal((await all(await slow(1000).feed.points())).length, 3);
  assert.equal((await slow(60).reports.get({ id: "1" })).report?.bytes, 9);
  await assert.rejects(slow(101).reports.get({ id: "1" }), /unavailable: .* it timed out/);
  await assert.rejects(slow(60).reports.list(), /unavailable: .* it timed out/);
});
