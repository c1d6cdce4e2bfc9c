// What a press of Run sends, and what is left of its answer.

import assert from "node:assert/strict";
import { answer, field, shows } from "./browser.mjs";
import { base, heard, newTenant } from "./desk.mjs";
import { atBothWidths, audit, enter, type } from "./keyboard.mjs";

const bodies = () => heard.map(({ body }) => body);
const dialog = (page, name) => page.getByRole("dialog", { name });

atBothWidths("a double click or a second Enter is one call and one charge", async (open) => {
  const bot = newTenant().agent();
  const page = await open(base, { token: bot.token, at: "operations/orders.pay" });
  await type(page, "text", "keys\n");
  await shows(answer(page), "succeeded");
  await page.keyboard.press("Enter");
  await shows(dialog(page, "Run orders.pay again?"), "It costs 5 credits.");
  await audit(page, "repeat");
  await page.keyboard.press("Enter");
  await dialog(page).waitFor({ state: "detached" });

  // The answer comes between the two clicks.
  await type(page, "text", "mouse");
  for (const clickCount of [1, 2]) {
    await page.getByRole("button", { name: "Run", exact: true }).hover();
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await shows(answer(page), /^mouse$/);
  }
  assert.equal(await dialog(page).count(), 0);
  assert.deepEqual(await bot.call("GET /_ops/budget"), { remaining: 990 });

  await enter(page, "button", "Run");
  await Promise.all([
    page.waitForResponse("**/pay"),
    enter(dialog(page), "button", "Run orders.pay"),
  ]);
  assert.deepEqual(bodies(), ['{"text":"keys"}', '{"text":"mouse"}', '{"text":"mouse"}']);
});

atBothWidths(
  "an answer, also a late one, is there on the way back, until signing out",
  async (open) => {
    const page = await open(base, {
      token: newTenant().agent().token,
      at: "operations/orders.pay",
    });
    const held = new Promise((resolve) => page.route("**/pay", resolve));
    await type(page, "text", "kept\n");
    const route = await held;
    await enter(page, "link", "Tasks");
    await shows(page, "There are no tasks to show.");
    await Promise.all([page.waitForResponse("**/pay"), route.continue()]);
    await page.goBack();
    await shows(answer(page), /^kept$/);
    assert.equal(await field(page, "text").inputValue(), "kept");
    await page.reload();
    await answer(page)
      .getByRole("link", { name: /^receipt_/ })
      .waitFor();
    await enter(page, "button", "Sign out");
    await shows(answer(page), "Nothing has been sent yet.");
    assert.equal(heard.length, 1);
  },
);

atBothWidths("a task is followed again on the way back", async (open) => {
  const firm = newTenant();
  const [bot, rita] = [firm.agent(), firm.reviewer()];
  const page = await open(base, { token: bot.token, at: "operations/orders.ship" });
  await type(page, "text", "parcel\n");
  await shows(answer(page), "awaiting approval");
  await enter(page, "link", "Receipts");
  await shows(page, "There are no receipts to show.");
  await page.goBack();
  await shows(answer(page), "awaiting approval");
  const [{ id }] = (await rita.call("GET /_ops/approvals")).approvals;
  await rita.call(`POST /_ops/approvals/${id}/approve`);
  await shows(answer(page), /^parcel$/);
  await page.reload();
  await shows(answer(page), /^parcel$/);
});

atBothWidths("Send again asks which input, once the form is edited", async (open) => {
  const firm = newTenant();
  const [bot, rita] = [firm.agent(), firm.reviewer()];
  const page = await open(base, { token: bot.token, at: "operations/orders.buy" });
  async function again(choice) {
    await enter(page, "button", "Send again");
    const question = dialog(page, "The form has changed since it was sent");
    await question.waitFor();
    await audit(page, "again");
    await Promise.all([page.waitForResponse("**/buy"), enter(question, "button", choice)]);
  }
  await type(page, "text", "first\n");
  await shows(answer(page), "approval_required");
  await type(page, "text", "second");
  await again("Send what is on screen");
  const { approvals } = await rita.call("GET /_ops/approvals");
  assert.deepEqual(
    approvals.map(({ input }) => input.text),
    ["first", "second"],
  );
  await rita.call(`POST /_ops/approvals/${approvals[1].id}/approve`);
  await type(page, "text", "third");
  await again("Send the earlier input");
  assert.deepEqual(bodies(), ['{"text":"second"}']);
});

atBothWidths("a destructive call is confirmed by its name, also in a plan", async (open) => {
  const bot = newTenant().agent();
  const page = await open(base, { token: bot.token, at: "operations/orders.wipe" });
  await type(page, "text", "all\n");
  await shows(dialog(page, "Run orders.wipe?"), /^all$/);
  await audit(page, "destructive");
  await page.keyboard.press("Escape");
  await dialog(page).waitFor({ state: "detached" });
  await shows(answer(page), "Nothing has been sent yet.");
  await enter(page, "button", "Run");
  await enter(dialog(page), "button", "Run orders.wipe");
  await shows(answer(page), "succeeded");

  const { id } = await bot.plan([{ id: "wipe", operation: "orders.wipe", input: {} }]);
  await page.goto(`${base}/_ops/console#/plans/${id}`);
  await enter(page, "button", "Apply the plan");
  await shows(dialog(page, "Apply this plan?"), "orders.wipe");
  assert.deepEqual(bodies(), ['{"text":"all"}']);
  await enter(dialog(page), "button", "Apply it");
  await shows(page, "1 of 1 done");
});

atBothWidths(
  "a reload says that a call is unresolved, and a second call is confirmed",
  async (open) => {
    const page = await open(base, {
      token: newTenant().agent().token,
      at: "operations/orders.pay",
    });
    const held = new Promise((resolve) => page.route("**/pay", resolve, { times: 1 }));
    await type(page, "text", "lose\n");
    await (await held).fetch();
    await page.reload();
    await shows(answer(page), "It was sent, and may have taken effect.");
    await audit(page, "unresolved");

    await type(page, "text", "lose\n");
    await shows(answer(page), "The service can't tell either.");
    await type(page, "text", "edited");
    await enter(page, "button", "Run it as a new call");
    for (const text of ["This is a second one.", "not what the form has now", /^lose$/])
      await shows(dialog(page, "Run orders.pay again?"), text);
    assert.equal(heard.length, 1);
    await Promise.all([
      page.waitForResponse("**/pay"),
      enter(dialog(page), "button", "Run orders.pay"),
    ]);
    assert.deepEqual(bodies(), Array(2).fill('{"text":"lose"}'));
  },
);
