// A server for shelf.yaml that opgen had no part in, and the official TypeScript client, which
// reaches it through the bridge. The argument is the CLI that was built from that document.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";

type Members = Record<string, unknown>;

// The first two break the document's schema, as real servers do.
const books = new Map<unknown, unknown>([["Torn", { title: 7 }], ["Loose", "a page"]]);
const requests: string[] = [];

async function answer(request: IncomingMessage): Promise<[number, unknown]> {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
  requests.push(`${request.method} ${pathname}`);
  if (request.headers["x-shelf-key"] !== "open sesame") return [401, { error: "no key" }];
  if (pathname === "/books" && request.method === "POST") {
    const book = (await json(request)) as Members;
    books.set(book.title, book);
    return [201, book];
  }
  if (pathname === "/books") {
    return [200, [...books.values()].filter((book) => (book as Members).author === searchParams.get("author"))];
  }
  const book = books.get(decodeURIComponent(pathname.replace("/books/", "")));
  return book ? [200, book] : [404, { error: "no such book" }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

async function exercise(discovery: boolean): Promise<void> {
  const client = new Client({ name: "tests/interop", version: "1" });
  const args = ["ops", "mcp", "--base-url", url, ...(discovery ? ["--mcp-discovery"] : [])];
  await client.connect(new StdioClientTransport({ command: process.argv[2], args, env: { SHELF_TOKEN: "open sesame" } }));

  async function call(name: string, input: Members): Promise<CallToolResult> {
    const direct = { name, arguments: input };
    return (await client.callTool(discovery ? { name: "ops_invoke", arguments: direct } : direct)) as CallToolResult;
  }
  async function output(name: string, input: Members): Promise<unknown> {
    const result = await call(name, input);
    assert.ok(!result.isError, JSON.stringify(result));
    return result.structuredContent;
  }
  async function problem(name: string, input: Members): Promise<Members> {
    const { isError, content: [first] } = await call(name, input);
    assert.ok(isError && first.type === "text");
    return JSON.parse(first.text);
  }

  // Listing makes the client check each later result against the tool's output schema.
  let { tools }: { tools: { name: string }[] } = await client.listTools();
  if (discovery) {
    assert.deepEqual(tools.map((tool) => tool.name), ["ops_search", "ops_describe", "ops_invoke"]);
    const found = await client.callTool({ name: "ops_search", arguments: { query: "book" } });
    tools = (found.structuredContent as { tools: { name: string }[] }).tools;
  }
  const own = tools.map((tool) => tool.name).filter((name) => !name.startsWith("ops_"));
  assert.deepEqual(own.sort(), ["add_book", "get_book", "list_books"]);

  const book = { title: "Tides & moons / 2", author: "Anon" };
  assert.deepEqual(await output("add_book", book), book);
  assert.deepEqual(await output("get_book", { title: book.title }), book);
  assert.deepEqual(await output("list_books", { author: "Anon" }), { result: [book] });
  assert.deepEqual(await output("get_book", { title: "Torn" }), { title: 7 });
  assert.deepEqual(await output("get_book", { title: "Loose" }), { result: "a page" });

  const { code, data } = await problem("get_book", { title: "Lost" });
  assert.deepEqual([code, data], ["not_found", { error: "no such book" }]);
  assert.equal((await problem("order_book", { idempotencyKey: "1" })).code, "forbidden");
  assert.ok(!requests.includes("POST /orders"));

  await client.close();
  console.log(`bridge${discovery ? " with discovery" : ""}: ok`);
}

await exercise(false);
await exercise(true);
server.close();
