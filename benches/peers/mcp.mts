// One operation of the catalog as a tool of the official TypeScript SDK, which validates its input
// and output. One session serves every call: that is cheaper than the SDK's stateless mode.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const common = {
  id: z.string(),
  name: z.string().min(1).max(80),
  count: z.number().int().min(0).max(1000),
  ratio: z.number().optional(),
  active: z.boolean().optional(),
  tags: z.array(z.string()).optional(),
  status: z.enum(["draft", "active", "closed"]),
};
const address = z.object({ street: z.string(), city: z.string(), postcode: z.string().optional() });
const price = z.object({ amount: z.number().int(), currency: z.string() });

const tools = new McpServer({ name: "catalog", version: "0.1.0" });
tools.registerTool(
  "area0_search",
  { inputSchema: { ...common, address: address.optional() }, outputSchema: { ...common, price } },
  ({ id, name, count, ratio, active, tags, status }) => {
    const output = { id, name, count, ratio, active, tags, status, price: { amount: count, currency: "EUR" } };
    return { structuredContent: output, content: [{ type: "text", text: JSON.stringify(output) }] };
  },
);
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => "only", enableJsonResponse: true });
await tools.connect(transport);

const server = createServer((request, response) => void transport.handleRequest(request, response));
server.listen(0, "127.0.0.1", () => {
  console.error(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
