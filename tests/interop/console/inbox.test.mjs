// Deciding held calls, and finding the decisions later.

import assert from "node:assert/strict";
import { shows } from "./browser.mjs";
import { base, newTenant } from "./desk.mjs";
import { assertNoMarkup, atBothWidths, audit, enter, type } from "./keyboard.mjs";

const card = (page, text) => page.getByRole("article").filter({ hasText: text });

atBothWidths("whoever may review nothing is told why", async (open) => {
  const firm = newTenant();
  const bot = firm.agent();
  await bot.call("POST /buy", {});
  const page = await open(base, { token: firm.person("pat").token, at: "approvals" });
  await shows(page, "Your token lacks the scope ops:approve");
  await shows(page, "Nothing is waiting for you.");
  await audit(page, "no-scope");
  await shows(await open(base, { token: bot.token, at: "approvals" }), "Only a person can review");
});

atBothWidths("a denial has a reason, which the agent gets and the history keeps", async (open) => {
  const firm = newTenant();
  const [bot, reason] = [firm.agent("<u>bot</u>"), "Too <i>dear</i>, ask again in May"];
  const task = await bot.call("POST /ship", { text: "piano" });
  await bot.call("POST /buy", { text: "pencil" });
  const page = await open(base, { token: firm.reviewer().token, at: "approvals" });
  await type(card(page, "piano"), "Reason", reason);
  await audit(page, "inbox");
  const place = () => card(page, "pencil").evaluate((it) => it.offsetTop);
  const before = await place();
  await enter(card(page, "piano"), "button", "Deny");
  await shows(card(page, "piano"), "Denied by rita");
  assert.equal(await place(), before);
  const { problem } = await bot.call(`GET /_ops/tasks/${task.id}/result`);
  assert.deepEqual([problem.code, problem.data.reason], ["approval_denied", reason]);

  const later = await open(base, { token: firm.reviewer("sam").token, at: "approvals" });
  await enter(later, "link", "History");
  await shows(later, `by rita: ${reason}`);
  await audit(later, "history");
  await type(later, "Status", "denied");
  await enter(later, "button", "Filter");
  await later.waitForURL("**/console#/approvals?status=denied");
  await enter(later.getByRole("row"), "link", /approval_/);
  for (const text of ["Denied by rita", reason, /^piano$/, task.id])
    await shows(later.getByRole("article"), text);
  await assertNoMarkup(later);
  await audit(later, "approval");
});

atBothWidths("an open inbox stays current, also after a 404", async (open) => {
  const firm = newTenant();
  const [bot, sam] = [firm.agent(), firm.reviewer("sam")];
  const { data } = await bot.call("POST /buy", { text: "early" });
  const page = await open(base, { token: firm.reviewer().token, at: "approvals" });
  await card(page, "early").waitFor();
  await page.route("**/_ops/approvals?*", (route) => route.fulfill({ status: 404, body: "Gone" }));
  await shows(page, "may be out of date");
  await audit(page, "stale");
  await sam.call(`POST /_ops/approvals/${data.approvalId}/approve`, { reason: "Fine" });
  await bot.call("POST /buy", { text: "late" });
  await page.unrouteAll();
  await shows(card(page, "early"), "Approved by sam");
  assert.equal(await card(page, "early").getByRole("button", { name: "Approve" }).count(), 0);
  assert.equal(await page.getByText("may be out of date").count(), 0);
  await enter(card(page, "late"), "button", "Approve");
  await shows(card(page, "late"), "Approved by rita");
});
