// The console of `opgen serve`, in front of a stand-in for an imported API.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { answer, field, press, shows, visit } from "./browser.mjs";

const RULE = "input.name != '<b>jam</b>'";

test("an approver sees the rule that held a call, as text, and the call then goes upstream", async (t) => {
  const heard = [];
  const upstream = createServer((request, response) => {
    heard.push(`${request.method} ${request.url}`);
    response.writeHead(201).end();
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  const cwd = mkdtempSync(join(tmpdir(), "console-"));
  const opgen = (...words) => execFileSync(env.OPGEN, words, { cwd, stdio: "pipe" });
  opgen("import", "--guard", `${import.meta.dirname}/../../cases/import/guarded.yaml`);
  appendFileSync(
    `${cwd}/operations/jars/add-jar.yaml`,
    `rateLimit: 9/m\nrules: {hold: "${RULE}"}\n`,
  );
  const token = (flags) => JSON.parse(opgen(...`admin tokens create ${flags}`.split(" "))).token;
  const tokens = ["--name bot --kind agent", "--name me --kind human --scope ops:approve"].map(
    token,
  );
  const flags = `serve --listen 127.0.0.1:0 --upstream http://127.0.0.1:${upstream.address().port}`;
  const gateway = spawn(env.OPGEN, flags.split(" "), { cwd });
  t.after(async () => {
    upstream.close().closeAllConnections();
    gateway.kill();
    await once(gateway, "exit");
    rmSync(cwd, { recursive: true });
  });
  let base;
  for await (const line of createInterface(gateway.stderr)) {
    base = /^listening on (.*)/.exec(line)?.[1];
    if (base) break;
  }
  gateway.stderr.resume();

  const agent = await visit(t, base, { token: tokens[0], at: "operations/jars.addJar" });
  await shows(agent, "9/m");
  await field(agent, "name").fill("plum");
  await press(agent, "Run");
  await shows(answer(agent), "approval_required");

  const person = await visit(t, base, { token: tokens[1], at: "approvals" });
  await shows(person.getByRole("article"), `Held by the rule ${RULE}`);
  await press(person, "Approve");
  await shows(person, "It runs when the caller sends it again.");
  assert.deepEqual(heard, []);
  await press(agent, "Send again");
  await shows(answer(agent), /^receipt_/);
  assert.deepEqual(heard, ["POST /v1/jars"]);
});
