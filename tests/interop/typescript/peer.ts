// A server that a test writes by hand, and what the tests of docs/http.md have in common.

import assert from "node:assert/strict";
import { once } from "node:events";
import { type IncomingHttpHeaders, type ServerResponse, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { TestContext } from "node:test";

import { type ClientOptions, type Result, createClient } from "forms-sdk";

export const TRANSPORTS = [
  ["node", {}],
  ["fetch", { fetch }],
] as const;

export interface Seen {
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

export async function peer(
  t: TestContext,
  answer: (response: ServerResponse, seen: Seen) => unknown,
  options: Partial<ClientOptions> = {},
) {
  const seen: Seen[] = [];
  const server = createServer(async (request, response) => {
    const one = { url: request.url ?? "", headers: request.headers, body: await buffer(request) };
    seen.push(one);
    answer(response, one);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  t.after(() => server.close().closeAllConnections());
  return { client: createClient({ baseUrl, ...options }), baseUrl, seen };
}

export function failure<P>(result: Result<unknown, P>): P {
  assert(!result.ok);
  return result.problem;
}

export async function all<T>(items: AsyncIterable<T>, found: T[] = []) {
  for await (const item of items) found.push(item);
  return found;
}

export const bytesOf = async (blob?: Blob) =>
  Buffer.from((await blob?.arrayBuffer()) ?? new ArrayBuffer(0));
