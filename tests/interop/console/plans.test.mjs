// Plans in the console, against the running example.

import assert from "node:assert/strict";
import { env } from "node:process";
import { test } from "node:test";
import { PHONE, answer, assertFitsWidth, field, press, shows, visit } from "./browser.mjs";
import { asAgent, base } from "./example.mjs";

const { AGENT, PERSON } = env;
const idOf = (from) => ({ from, pointer: "/id" });
const job = (name) => [
  { id: "project", operation: "projects.create", input: { name } },
  {
    id: "web",
    operation: "services.launch",
    input: { name: "web" },
    bind: { "/project_id": idOf("project") },
  },
  {
    id: "domain",
    operation: "domains.register",
    input: { name: `${name}.dev` },
    bind: { "/service_id": idOf("web") },
    after: ["project"],
  },
];
const node = (page, id) => page.getByRole("button", { name: new RegExp(`^${id} `) });

test("a plan is prepared, drawn and applied, and goes on when its node is approved", async (t) => {
  const agent = await visit(t, base, { token: AGENT, at: "operations/ops.plans.prepare" });
  await press(agent, "Edit as JSON");
  await field(agent, "Input as JSON").fill(JSON.stringify({ nodes: job("planned") }));
  await press(agent, "Edit as fields");
  await press(agent, "Run");
  await shows(node(agent, "domain"), "pending");
  const tops = await Promise.all(
    job("").map(async ({ id }) => (await node(agent, id).boundingBox()).y),
  );
  assert.ok(tops[0] < tops[1] && tops[1] < tops[2], String(tops));
  await press(agent, "Apply the plan");
  await shows(node(agent, "web"), "awaiting approval");
  await shows(node(agent, "project"), "succeeded");

  const person = await visit(t, base, { token: PERSON, at: "approvals", ...PHONE });
  const plan = await answer(agent)
    .getByRole("link", { name: /^plan_/ })
    .textContent();
  await shows(person.getByRole("article"), `Node web of the plan ${plan}`);
  await press(person, "Approve");
  await person.getByRole("link", { name: plan }).click();
  await shows(person, "3 of 3 done");
  await node(person, "domain").click();
  await shows(person, /^planned\.dev$/);
  await person.getByRole("link", { name: /^receipt_/ }).waitFor();
  await assertFitsWidth(person);
});

test("a cancelled plan shows what was done and what was not", async (t) => {
  const { id } = await asAgent("POST", "/_ops/plans", { nodes: job("stopped") });
  const page = await visit(t, base, { token: AGENT, at: `plans/${id}` });
  await press(page, "Apply the plan");
  await shows(node(page, "web"), "awaiting approval");
  await press(page, "Cancel the plan");
  await shows(node(page, "web"), "cancelled");
  await shows(node(page, "domain"), /skipped|cancelled/);
  await shows(page, "1 of 3 done");
});
