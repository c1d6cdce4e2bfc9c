// Lists and calls the example's tools with the official TypeScript client, over HTTP and stdio.
// Arguments: the server's URL, its executable, and mcp.json. The token is in HOSTING_TOKEN.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";

type Members = Record<string, unknown>;

const [url, executable, manifest] = process.argv.slice(2);

async function exercise(label: string, transport: Transport): Promise<void> {
  const client = new Client({ name: "tests/interop", version: "1" });
  await client.connect(transport);

  // The client checks each structured result against the tool's output schema.
  async function output(name: string, input: Members): Promise<Members> {
    const result = (await client.callTool({ name, arguments: input })) as CallToolResult;
    assert.ok(!result.isError, JSON.stringify(result));
    return result.structuredContent ?? {};
  }
  async function problem(name: string, input: Members): Promise<unknown> {
    const result = (await client.callTool({ name, arguments: input })) as CallToolResult;
    const [first] = result.content;
    assert.ok(result.isError && first.type === "text", JSON.stringify(result));
    return JSON.parse(first.text).code;
  }

  assert.deepEqual((await client.listTools()).tools, JSON.parse(readFileSync(manifest, "utf8")).tools);

  const project = await output("create_project", { name: label, description: "Interop", idempotencyKey: `${label}-1` });
  const project_id = project.id;
  assert.deepEqual(await output("get_project", { project_id }), project);
  assert.equal(await problem("create_project", { name: label, idempotencyKey: `${label}-2` }), "name_taken");
  assert.equal(await problem("create_project", { name: 5, idempotencyKey: `${label}-3` }), "invalid_input");
  assert.ok(!("description" in (await output("update_project", { project_id, description: null }))));

  const launch = { project_id, name: "web", size: "small", idempotencyKey: label };
  const { id } = await output("launch_service", launch);
  for (let polls = 0; !(await output("ops_tasks_get", { id })).done; polls++) {
    assert.ok(polls < 100, "the task did not end");
    await setTimeout(100);
  }
  assert.ok("output" in (await output("ops_tasks_result", { id })));
  assert.equal((await output("launch_service", launch)).id, id);

  await output("delete_project", { project_id });
  await assert.rejects(client.callTool({ name: "no_such_tool" }), { code: -32602 });
  await client.close();
  console.log(`${label}: ok`);
}

const headers = { Authorization: `Bearer ${process.env.HOSTING_TOKEN}` };
await exercise("typescript-http", new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }));
const env = process.env as Record<string, string>;
await exercise("typescript-stdio", new StdioClientTransport({ command: executable, args: ["mcp"], env }));
