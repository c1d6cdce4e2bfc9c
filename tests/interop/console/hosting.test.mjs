// The console against the running example, as a person and as an agent's owner would use it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { env } from "node:process";
import { test } from "node:test";
import {
  PHONE,
  answer,
  assertFitsWidth,
  faultOf,
  field,
  fillAndRun,
  press,
  run,
  shows,
  signIn,
  visit,
} from "./browser.mjs";
import { asAgent, base, newProject } from "./example.mjs";
import { enter, tabTo } from "./keyboard.mjs";

const { AGENT, PERSON, STAFF } = env;

async function launch(t, project, name) {
  const page = await visit(t, base, { token: AGENT, at: "operations/services.launch" });
  await field(page, "project_id").fill(project);
  await field(page, "name").fill(name);
  await press(page, "Run");
  await shows(answer(page), "awaiting approval");
  return page;
}

test("a launch waits, a person approves it by keyboard alone, and its receipt verifies", async (t) => {
  const agent = await launch(t, await newProject("launch"), "web");
  const person = await visit(t, base);
  await person.getByRole("dialog").waitFor();
  await person.keyboard.type(`${PERSON}\n`);
  await enter(person, "link", /^Approvals ?1$/);
  const card = person.getByRole("article", { name: "agent asks to run services.launch" });
  for (const text of ["25 credits", /^web$/]) await shows(card, text);
  await enter(card, "button", "Approve");
  await shows(card, "succeeded");
  await shows(answer(agent), /^https:\/\/web\./);

  await enter(card, "link", /^task_/);
  await enter(person, "link", /^receipt_/);
  await enter(person, "button", "Verify");
  await shows(person, "This service signed it");
  assert.match(await person.locator(".panel dl").innerText(), /approver\s+person/);

  await enter(person, "link", "Operations");
  await tabTo(person.getByRole("searchbox"));
  await person.keyboard.type("create project keyed\n");
  await tabTo(field(person, "name"));
  await person.keyboard.type("by-keyboard\n");
  await shows(answer(person), /^by-keyboard$/);
});

test("on a phone, markup in a held input is text, and a denial ends the task", async (t) => {
  const markup = '<img src=x onerror="alert(1)">';
  const agent = await launch(t, markup, "denied");
  const person = await visit(t, base, { token: PERSON, at: "approvals", ...PHONE });
  await shows(person.getByRole("article"), markup);
  assert.equal(await person.locator("main img").count(), 0);
  await assertFitsWidth(person);
  await person.getByRole("button", { name: "Deny" }).tap();
  await shows(answer(agent), "approval_denied");
  for (const name of ["Operations", "Tasks", "Receipts"]) {
    await person.getByRole("link", { name, exact: true }).tap();
    await person.getByRole("heading", { name, level: 1 }).waitFor();
    await assertFitsWidth(person);
  }
});

test("a running task shows its progress, as text", async (t) => {
  const page = await launch(t, await newProject("progress"), "web");
  // The example's launch ends too soon to be seen, so these two answers are stand-ins.
  const view = { status: "running", done: false, needsPerson: false, pollAfterMs: 500 };
  const data = { progress: { done: 2, total: 5, text: "<b>Copying</b>" } };
  const problem = { type: "urn:opgen:problem:in_progress", code: "in_progress", status: 409 };
  await page.route("**/_ops/tasks/*", (route) => route.fulfill({ json: { id: "task", ...view } }));
  await page.route("**/_ops/tasks/*/result", (route) =>
    route.fulfill({
      status: 409,
      contentType: "application/problem+json",
      json: { ...problem, title: "", data },
    }),
  );
  await shows(answer(page), "2 of 5: <b>Copying</b>");
  assert.equal(await page.getByRole("progressbar").evaluate((bar) => bar.position), 0.4);
  await press(page, "Cancel the task");
  await shows(answer(page), "Asked to stop.");
});

test("a task is cancelled, and leaves the inbox", async (t) => {
  const agent = await launch(t, await newProject("cancel"), "web");
  const person = await visit(t, base, { token: PERSON, at: "approvals" });
  await person.getByRole("button", { name: "Approve" }).waitFor();
  await press(agent, "Cancel the task");
  await shows(answer(agent), /^cancelled$/);
  await shows(person, "no longer waiting");
});

test("a long inbox is shown a page at a time", async (t) => {
  const [project, tasks] = [await newProject("crowd"), []];
  for (let n = 0; n < 103; n++) {
    tasks.push(await asAgent("POST", `/v1/projects/${project}/services`, { name: `web-${n}` }));
  }
  const person = await visit(t, base, { token: PERSON, at: "approvals" });
  await person.getByRole("link", { name: /^Approvals ?100\+$/ }).waitFor();
  await shows(person, /^web-99$/);
  assert.equal(await person.getByRole("article").count(), 100);
  await press(person, "Show more");
  await shows(person, /^web-102$/);
  assert.equal(await person.getByRole("button", { name: "Show more" }).count(), 0);
  const cancelling = { method: "POST", headers: { authorization: `Bearer ${AGENT}` } };
  for (const { id } of tasks) await globalThis.fetch(`${base}/_ops/tasks/${id}/cancel`, cancelling);
});

test("a wrong token is refused, and the server's errors stand beside their fields", async (t) => {
  const page = await visit(t, base, { at: "operations/projects.create" });
  await field(page, "Token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page, "does not accept this token");
  await signIn(page, PERSON);
  await field(page, "budget").fill("-1");
  await press(page, "Run");
  assert.equal(await faultOf(field(page, "name")), "name is required");
  assert.match(await faultOf(field(page, "budget")), /^budget is less than/);
  await page.keyboard.type("mended");
  await field(page, "budget").fill("");
  await press(page, "Run");
  await shows(answer(page), /^mended$/);
  assert.equal(await page.locator("[aria-invalid]").count(), 0);
});

test("after a lost connection the same key is sent, also after a reload, and the call runs once", async (t) => {
  const page = await visit(t, base, { token: AGENT, at: "operations/projects.create" });
  const keys = [];
  await page.route("**/v1/projects", async (route) => {
    keys.push(route.request().headers()["idempotency-key"]);
    const response = await route.fetch();
    await (keys.length <= 2 ? route.abort("connectionreset") : route.fulfill({ response }));
  });
  await field(page, "name").fill("once");
  for (const name of ["Run", "Send again"]) {
    await Promise.all([page.waitForEvent("requestfailed"), press(page, name)]);
    await shows(answer(page), "outcome_unknown");
  }
  await page.reload();
  await field(page, "name").fill("once");
  await press(page, "Run");
  await shows(answer(page), "The call ran once");
  assert.deepEqual(keys, Array(3).fill(keys[0]));
  const { projects } = await asAgent("GET", "/v1/projects?limit=100");
  assert.equal(projects.filter(({ name }) => name === "once").length, 1);

  // Its answer has arrived, so the same input is now a new call.
  await run(page);
  await shows(answer(page), "name_taken");
});

test("a list is paged", async (t) => {
  await Promise.all(["aa", "ab"].map(newProject));
  const page = await visit(t, base, { token: AGENT, at: "operations/projects.list" });
  await field(page, "limit").fill("1");
  await press(page, "Run");
  await page.getByRole("cell", { name: "aa", exact: true }).waitFor();
  await press(page, "Next page");
  await page.getByRole("cell", { name: "ab", exact: true }).waitFor();
});

test("every operation has a form that reaches the server", async (t) => {
  const page = await visit(t, base, { token: PERSON });
  const { operations: all } = JSON.parse(readFileSync("generated/contract.json", "utf8"));
  const operations = all.filter((it) => it.audience !== "internal");
  for (const { id, bindings } of operations) {
    const path = new RegExp(`${bindings.rest.path.replace(/{.*?}/g, "[^/]+")}($|\\?)`);
    const answered = page.waitForResponse(
      (it) => path.test(it.url()) && it.request().method() === bindings.rest.method,
    );
    assert.deepEqual((await fillAndRun(page, id)).refused, [], id);
    assert.ok((await answered).status() < 500, id);
  }
  t.diagnostic(`${operations.length} operations`);
});

test("an internal operation is there only while an insider is signed in", async (t) => {
  const outsider = await visit(t, base, { token: PERSON });
  await shows(outsider, "services.launch");
  assert.doesNotMatch(await outsider.content(), /suspen|drain/i);

  const page = await visit(t, base, { token: STAFF });
  await page
    .getByRole("link", { name: /staff\.suspend/ })
    .first()
    .click();
  await field(page, "project_id").fill(await newProject("abused"));
  await run(page);
  await shows(answer(page), "task_id");
  await press(page, "Sign out");
  await field(page, "Token").waitFor();
  await page.waitForFunction(() => !/suspen|drain/i.test(globalThis.document.body.innerText));
});
