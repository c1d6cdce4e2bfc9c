// A person signs in with the CLI, and with the console in a real browser.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { env } from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { URL, URLSearchParams } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { field, press, shows, visit } from "../console/browser.mjs";
import { LIFE_MS, browse, start } from "./issuer.mjs";

const { fetch } = globalThis;

/** Runs the CLI. `person` is given the page that it asks to have opened. */
async function cli({ folder, base }, line, person) {
  const variables = { ...env, XDG_CONFIG_HOME: folder, NOTES_BASE_URL: base };
  let child;
  const ended = new Promise((resolve) => {
    child = execFile(
      env.OPGEN,
      ["-C", folder, "call", ...line.split(" ")],
      { env: variables },
      (error, out, log) => resolve(JSON.parse(error ? log.trim().split("\n").at(-1) : out)),
    );
  });
  if (person) await person(JSON.parse((await once(createInterface(child.stderr), "line"))[0]).open);
  return ended;
}

const allow = async (page) => fetch(await browse(page));

function savedLogin({ folder }) {
  const logins = join(folder, "notes/logins");
  const name = readdirSync(logins).find((one) => one.endsWith(".json"));
  return name && join(logins, name);
}

test("the CLI signs in with PKCE, refreshes from several commands at once, and signs out", async (t) => {
  const service = await start(t, { isBrief: true });
  assert.equal((await cli(service, "notes list")).code, "unauthenticated");
  const signedIn = await cli(service, "ops login", async (page) => {
    const back = await browse(page);
    const stray = new URL(back);
    stray.searchParams.set("state", "of another sign-in");
    assert.deepEqual([(await fetch(stray)).status, (await fetch(back)).status], [404, 200]);
  });
  assert.deepEqual(signedIn, { signedIn: true, baseUrl: service.base, issuer: service.issuer });
  assert.equal(statSync(savedLogin(service)).mode & 0o777, 0o600);
  // Only a person may ask this.
  assert.deepEqual(await cli(service, "ops approvals list"), { approvals: [] });

  await setTimeout(LIFE_MS);
  const all = await Promise.all([1, 2, 3].map(() => cli(service, "notes list")));
  assert.deepEqual(all, Array(3).fill({ done: "list" }));
  assert.equal(service.grants[1], "refresh_token");
  const elsewhere = { ...service, base: service.base.replace("127.0.0.1", "localhost") };
  assert.equal((await cli(elsewhere, "notes list")).code, "unauthenticated");
  assert.match((await cli(elsewhere, "ops login")).detail, /asks for tokens that are meant for/);

  const { refresh_token } = JSON.parse(readFileSync(savedLogin(service)));
  // The token of a login that was replaced is revoked too.
  await cli(service, "ops login", allow);
  assert.equal((await cli(service, "ops logout")).revoked, true);
  assert.equal(savedLogin(service), undefined);
  const body = new URLSearchParams({
    grant_type: "refresh_token",
    client_id: "cli",
    refresh_token,
  });
  const refusal = await (await fetch(`${service.issuer}/token`, { method: "POST", body })).json();
  assert.equal(refusal.error, "invalid_grant");
});

test("the CLI signs in with a device code, for the scopes that it is given", async (t) => {
  const service = await start(t);
  assert.equal(
    (await cli(service, "ops login --device --scope notes:read", browse)).signedIn,
    true,
  );
  assert.deepEqual(await cli(service, "notes list"), { done: "list" });
  assert.match(
    (await cli(service, "notes add --idempotency-key 1")).detail,
    /lacks a scope.*notes:write/,
  );
});

test("the CLI says why a sign-in has failed, and what to do about a damaged login", async (t) => {
  const service = await start(t);
  for (const [changes, words] of [
    [{ error: "access_denied" }, /access_denied/],
    [{ iss: "https://127.0.0.1:3" }, /another issuer's/],
  ]) {
    const problem = await cli(service, "ops login", async (page) => {
      const back = await browse(page);
      for (const pair of Object.entries(changes)) back.searchParams.set(...pair);
      await fetch(back);
    });
    assert.match(problem.detail, words);
  }
  assert.deepEqual(service.grants, []);
  await cli(service, "ops login", allow);
  writeFileSync(savedLogin(service), "{");
  assert.match((await cli(service, "notes list")).detail, /is damaged. Run `ops login` again/);
  await cli(service, "ops login", allow);
  assert.deepEqual(await cli(service, "notes list"), { done: "list" });
});

test("the CLI asks for an audience that is a name only if it expects that one", async (t) => {
  const service = await start(t, { audience: "staging" });
  assert.match((await cli(service, "ops login")).detail, /meant for "staging".*--audience/);
  await cli(service, "ops login --audience staging", async (page) => {
    const asked = new URL(page).searchParams;
    assert.deepEqual([asked.get("audience"), asked.get("resource")], ["staging", null]);
    await allow(page);
  });
});

async function signIn(t, { base, issuer }, at, name, prefix = "") {
  const page = await visit(t, base, { at, issuer });
  await press(page.getByRole("dialog"), "Sign in");
  await field(page, "Name").fill(name);
  await press(page, "Allow");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  assert.equal(page.url(), `${base}${prefix}/_ops/console#/${at}`);
  return page;
}

test("the console signs in with PKCE, refreshes its token, and signs out", async (t) => {
  const service = await start(t, { isBrief: true });
  const page = await signIn(t, service, "operations/notes.list", "ada");
  await setTimeout(LIFE_MS);
  await press(page, "Run");
  await shows(page.getByRole("region", { name: "Answer" }), "done");
  assert.deepEqual(service.grants.slice(0, 2), ["authorization_code", "refresh_token"]);
  await press(page, "Sign out");
  await press(page, "Run");
  await shows(page.getByRole("region", { name: "Answer" }), "A valid token is needed");

  await page.goto(`${service.base}/_ops/console?code=planted&state=planted`);
  await shows(page, "This tab did not begin that sign-in.");
});

test("the console signs in at the one of its addresses that the issuer knows", async (t) => {
  const page = await signIn(t, await start(t, { prefix: "/v1" }), "approvals", "ada", "/v1");
  await shows(page, "Nothing is waiting for you.");
});

test("a host's link leads its user to the approval, and nobody else", async (t) => {
  const service = await start(t);
  await cli(service, "ops login", allow);
  const token = () => JSON.parse(readFileSync(savedLogin(service))).access_token;
  const options = {
    capabilities: { elicitation: { url: {} } },
    versionNegotiation: { mode: "auto" },
  };
  const client = new Client({ name: "tests", version: "1" }, options);
  let approving;
  async function approve(link) {
    const at = link.replace(`${service.base}/_ops/console#/`, "");
    await shows(await signIn(t, service, at, "eve"), "There is no such approval for you.");
    const page = await signIn(t, service, at, "ada");
    await press(page.getByRole("article", { name: "ada asks to run notes.purge" }), "Approve");
  }
  client.setRequestHandler("elicitation/create", ({ params }) => {
    approving = approve(params.url);
    return { action: "accept" };
  });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${service.base}/mcp`), { authProvider: { token } }),
  );
  t.after(() => client.close());
  const result = await client.callTool({ name: "purge_notes", arguments: { idempotencyKey: "1" } });
  await approving;
  assert.deepEqual(result.structuredContent, { done: "purge" });
});
