// Hands a tool list to the official TypeScript client, which parses it and compiles its output schemas.
// Argument: mcp.json.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { type ListToolsResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const manifest: ListToolsResult = JSON.parse(readFileSync(process.argv[2], "utf8"));
const server = new Server({ name: "manifest", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => structuredClone(manifest));

const client = new Client({ name: "tests/interop", version: "1" });
const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([server.connect(far), client.connect(near)]);
assert.deepEqual((await client.listTools()).tools, manifest.tools);
await client.close();
