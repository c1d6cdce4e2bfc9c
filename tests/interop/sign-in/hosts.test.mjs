// The official MCP clients are given a bare URL, and sign in by their own code.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { URL, URLSearchParams } from "node:url";
import { promisify } from "node:util";
import * as second from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { LIFE_MS, browse, start } from "./issuer.mjs";

const { fetch } = globalThis;
const REDIRECT = "http://127.0.0.1:1/callback";

/** What a host keeps for its user, who withholds a scope the first time. */
function keeper(grant_types) {
  const kept = { asked: [] };
  const slot = (name) => ({
    [name]: () => kept[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => void (kept[name] = value),
  });
  return {
    kept,
    redirectUrl: REDIRECT,
    clientMetadata: {
      client_name: "tests",
      redirect_uris: [REDIRECT],
      token_endpoint_auth_method: "none",
      grant_types,
    },
    ...Object.assign(
      ...["clientInformation", "tokens", "codeVerifier", "discoveryState"].map(slot),
    ),
    async redirectToAuthorization(url) {
      const count = kept.asked.push(url.searchParams.get("scope").split(" "));
      kept.answer = (
        await browse(url, { withhold: count === 1 ? "notes:write" : "" })
      ).searchParams;
    },
  };
}

/** Calls tools as a host does: when its user has signed in, it gives the client the code and tries again. */
function host(base, sdk, { grants = ["authorization_code", "refresh_token"], options } = {}) {
  const authProvider = keeper(grants);
  async function call(name, input = {}) {
    const client = new sdk.Client({ name: "tests", version: "1" }, options);
    const transport = new sdk.StreamableHTTPClientTransport(new URL(`${base}/mcp`), {
      authProvider,
    });
    try {
      await client.connect(transport);
      return (await client.callTool({ name, arguments: input })).structuredContent;
    } catch (error) {
      const { answer } = authProvider.kept;
      if (!answer) throw error;
      authProvider.kept.answer = undefined;
      await transport.finishAuth(sdk === second ? answer : answer.get("code"));
      return await call(name, input);
    } finally {
      await client.close();
    }
  }
  return { call, asked: authProvider.kept.asked };
}

const first = { Client, StreamableHTTPClientTransport };
const modern = { versionNegotiation: { mode: "auto" } };

for (const [revision, options] of [["2025-11-25"], ["2026-07-28", modern]]) {
  test(`the TypeScript client signs in, refreshes and steps up in ${revision}`, async (t) => {
    const { base, grants } = await start(t, { isBrief: true });
    const { call, asked } = host(base, second, { options });
    assert.deepEqual(await call("list_notes"), { done: "list" });
    await setTimeout(LIFE_MS);
    assert.deepEqual(await call("list_notes"), { done: "list" });
    assert.deepEqual([asked.length, grants.at(-1)], [1, "refresh_token"]);
    assert.deepEqual(await call("add_note", { idempotencyKey: "1" }), { done: "add" });
    assert.equal(asked.length, 2);
  });
}

test("the TypeScript client's first major version signs in and refreshes", async (t) => {
  const { base, grants } = await start(t, { isBrief: true });
  const { call, asked } = host(base, first);
  assert.deepEqual(await call("list_notes"), { done: "list" });
  await setTimeout(LIFE_MS);
  assert.deepEqual(await call("list_notes"), { done: "list" });
  assert.deepEqual([asked.length, grants.at(-1)], [1, "refresh_token"]);
});

// With a refresh token it only refreshes, which adds no scope.
test("that version steps up, and keeps the scope that it had", async (t) => {
  const { call, asked } = host((await start(t)).base, first, { grants: ["authorization_code"] });
  assert.deepEqual(await call("add_note", { idempotencyKey: "1" }), { done: "add" });
  assert.deepEqual(await call("list_notes"), { done: "list" });
  assert.deepEqual(asked.slice(1), [["notes:write", "notes:read"]]);
});

for (const mode of ["legacy", "auto"]) {
  test(`the Python client signs in, refreshes and steps up in the mode ${mode}`, async (t) => {
    const { base, grants } = await start(t, { isBrief: true });
    const script = new URL("host.py", import.meta.url).pathname;
    await promisify(execFile)("python", [script, `${base}/mcp`, mode, `${LIFE_MS / 1000}`]);
    assert.deepEqual(grants.slice(0, 2), ["authorization_code", "refresh_token"]);
    assert.equal(grants.filter((one) => one === "authorization_code").length, 2);
  });
}

test("each algorithm's tokens are taken, unless they are changed or for another audience", async (t) => {
  for (const alg of [
    "RS256",
    "RS384",
    "RS512",
    "PS256",
    "PS384",
    "PS512",
    "ES256",
    "ES384",
    "EdDSA",
    "Ed25519",
  ]) {
    const { base, issuer } = await start(t, { alg });
    async function token(resource) {
      const body = new URLSearchParams({
        grant_type: "client_credentials",
        scope: "notes:read",
        resource,
      });
      const headers = { authorization: `Basic ${globalThis.btoa("robot:secret")}` };
      return (await (await fetch(`${issuer}/token`, { method: "POST", body, headers })).json())
        .access_token;
    }
    const status = async (bearer) =>
      (await fetch(`${base}/notes`, { headers: { authorization: `Bearer ${bearer}` } })).status;
    const [own, foreign] = [await token(base), await token("https://127.0.0.1:3")];
    const changed = own.replace(/[^.]*$/, foreign.split(".")[2]);
    assert.deepEqual(
      [await status(own), await status(foreign), await status(changed)],
      [200, 401, 401],
      alg,
    );
  }
});

test("a real ID token is refused", async (t) => {
  const { base, issuer } = await start(t);
  const shared = { client_id: "cli", redirect_uri: REDIRECT };
  // The example of RFC 7636.
  const [code_verifier, code_challenge] = [
    "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk",
    "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM",
  ];
  const query = new URLSearchParams({
    ...shared,
    response_type: "code",
    scope: "openid",
    code_challenge,
    code_challenge_method: "S256",
  });
  const code = (await browse(`${issuer}/auth?${query}`)).searchParams.get("code");
  const body = new URLSearchParams({
    ...shared,
    grant_type: "authorization_code",
    code,
    code_verifier,
  });
  const { id_token } = await (await fetch(`${issuer}/token`, { method: "POST", body })).json();
  for (const [method, path] of [
    ["GET", "notes"],
    ["POST", "mcp"],
  ]) {
    const response = await fetch(`${base}/${path}`, {
      method,
      headers: { authorization: `Bearer ${id_token}` },
    });
    assert.deepEqual(
      [response.status, (await response.json()).detail],
      [401, "The token is no access token."],
    );
  }
});
