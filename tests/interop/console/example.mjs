// Calls to the running example that set a scene without the console.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { env } from "node:process";

export const base = env.HOSTING_BASE_URL;

export async function asAgent(method, path, input) {
  const headers = {
    authorization: `Bearer ${env.AGENT}`,
    "content-type": "application/json",
    "idempotency-key": randomUUID(),
  };
  const response = await globalThis.fetch(base + path, {
    method,
    headers,
    body: JSON.stringify(input),
  });
  const body = await response.json();
  assert.ok(response.ok, JSON.stringify(body));
  return body;
}

export async function newProject(name) {
  return (await asAgent("POST", "/v1/projects", { name })).id;
}
