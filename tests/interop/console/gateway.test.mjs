// The console of `opgen serve`, in front of a stand-in for an imported API.

import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { answer, field, press, run, shows, visit } from "./browser.mjs";
import { host } from "./hosted.mjs";

const RULE = "input.name != '<b>jam</b>'";

test("an approver sees the rule that held a call, as text, and the call then goes upstream", async (t) => {
  const heard = [];
  const upstream = createServer((request, response) => {
    heard.push(`${request.method} ${request.url}`);
    response.writeHead(201).end();
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  t.after(() => upstream.close().closeAllConnections());
  const { base, token } = await host(
    ["serve", "--upstream", `http://127.0.0.1:${upstream.address().port}`],
    (folder, opgen) => {
      opgen("import", "--guard", `${import.meta.dirname}/../../cases/import/guarded.yaml`);
      appendFileSync(
        `${folder}/operations/jars/add-jar.yaml`,
        `rateLimit: 9/m\nrules: {hold: "${RULE}"}\n`,
      );
    },
  );
  const tokens = ["--name bot --kind agent", "--name me --kind human --scope ops:approve"].map(
    (flags) => token(...flags.split(" ")),
  );

  const agent = await visit(t, base, { token: tokens[0], at: "operations/jars.addJar" });
  await shows(agent, "9/m");
  await field(agent, "name").fill("plum");
  await run(agent);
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
