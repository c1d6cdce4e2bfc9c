// The gateway with desk.yaml, in front of an upstream that notes each request and echoes its body.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, beforeEach } from "node:test";
import { host } from "./hosted.mjs";

/** What the upstream has heard during the running test. */
export const heard = [];
beforeEach(() => void (heard.length = 0));

const upstream = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  heard.push({ url: request.url, trace: request.headers["x-trace"], body });
  if (body.includes('"lose"')) return response.destroy();
  response.writeHead(body.includes('"refuse"') ? 422 : 200, { "content-type": "application/json" });
  response.end(body || "{}");
});
await once(upstream.listen(0, "127.0.0.1"), "listening");
after(() => upstream.close().closeAllConnections());

export const desk = await host(
  ["serve", "--upstream", `http://127.0.0.1:${upstream.address().port}`],
  (folder) => {
    mkdirSync(`${folder}/operations`);
    copyFileSync(`${import.meta.dirname}/desk.yaml`, `${folder}/operations/desk.yaml`);
    writeFileSync(`${folder}/opgen.yaml`, "name: desk\ntitle: Desk\nemit: [typescript]\n");
  },
);
export const { base } = desk;

/** A tenant of a test's own, so that it sees no other test's rows. */
export function newTenant() {
  const tenant = `firm-${randomUUID().slice(0, 8)}`;
  function holder(name, ...flags) {
    const token = desk.token("--tenant", tenant, "--name", name, ...flags);
    async function call(line, input) {
      const [method, path] = line.split(" ");
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      if (!path.startsWith("/_ops") || path.endsWith("/apply"))
        headers["idempotency-key"] = randomUUID();
      const body = JSON.stringify(input);
      return (await globalThis.fetch(base + path, { method, headers, body })).json();
    }
    async function plan(nodes) {
      const prepared = await call("POST /_ops/plans", { nodes });
      assert.ok(prepared.digest, JSON.stringify(prepared));
      const apply = () =>
        call(`POST /_ops/plans/${prepared.id}/apply`, { digest: prepared.digest });
      return { id: prepared.id, apply };
    }
    return { token, call, plan };
  }
  return {
    tenant,
    agent: (name = "bot", ...flags) =>
      holder(name, "--kind", "agent", "--budget", "1000", ...flags),
    person: (name, ...flags) => holder(name, "--kind", "human", ...flags),
    reviewer: (name = "rita") => holder(name, "--kind", "human", "--scope", "ops:approve"),
  };
}
