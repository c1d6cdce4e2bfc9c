// Looking back, from a tab that has seen nothing: who am I, the lists, spending and plans.

import assert from "node:assert/strict";
import { field, shows } from "./browser.mjs";
import { base, desk, newTenant } from "./desk.mjs";
import { assertNoMarkup, atBothWidths, audit, enter, tabTo, type } from "./keyboard.mjs";

const rows = (page) => page.locator("main tbody tr");
const cells = async (row) =>
  (await row.getByRole("cell").allInnerTexts()).map((it) => it.replace(/\s+/g, " "));
const title = (page, name) => page.getByRole("heading", { name, exact: true, level: 1 }).waitFor();
const node = (page, id) => page.getByRole("button", { name: new RegExp(`^${id} `) });

async function ended(caller, task) {
  while (!(await caller.call(`GET /_ops/tasks/${task.id}`)).done);
}

atBothWidths("who am I", async (open) => {
  const firm = newTenant();
  const bot = firm.agent("<i>bot</i>", "--scope", "notes");
  await bot.call("POST /pay", {});
  const page = await open(base, { token: bot.token });
  await enter(page.getByRole("banner"), "link", /^<i>bot<\/i>/);
  await shows(page.getByRole("main"), "995 credits left");
  const told = await page.locator("dd").allInnerTexts();
  assert.deepEqual(told, ["<i>bot</i>", "agent", firm.tenant, "notes", "995 credits left"]);
  await assertNoMarkup(page);
  await audit(page, "me");
  await enter(page, "link", "Your receipts");
  await shows(rows(page), "orders.pay");
});

atBothWidths("a task, its plan, its approval and its receipt lead to each other", async (open) => {
  const firm = newTenant();
  const [bot, rita] = [firm.agent(), firm.reviewer()];
  const plan = await bot.plan([{ id: "ship", operation: "orders.ship", input: {} }]);
  const task = await plan.apply();
  let approvals = [];
  while (approvals.length === 0) ({ approvals } = await rita.call("GET /_ops/approvals"));
  await rita.call(`POST /_ops/approvals/${approvals[0].id}/approve`);
  await ended(bot, task);

  const page = await open(base, { token: rita.token, at: "tasks" });
  const row = rows(page).filter({ hasText: "orders.ship" });
  await row.waitFor();
  assert.deepEqual((await cells(row)).slice(1, 5), [
    "bot",
    "orders.ship",
    "succeeded",
    "8 credits charged",
  ]);
  await audit(page, "tasks");
  await enter(row, "link", /task_/);
  await shows(page, plan.id);
  await shows(page, /^receipt_/);
  await audit(page, "task");
  await enter(page, "link", /^approval_/);
  await shows(page, "Approved by rita");
  await enter(page, "link", /^receipt_/);
  await shows(page, approvals[0].id);
  await audit(page, "receipt");
  await enter(page, "link", plan.id);
  await shows(page, "1 of 1 done");
  await enter(page.getByRole("main"), "link", "Plans");
  await title(page, "Plans");
  await rows(page).waitFor();
  assert.deepEqual((await cells(rows(page))).slice(1, 5), [
    "bot",
    "orders.ship 1 node",
    "succeeded",
    "8 credits charged",
  ]);
  await audit(page, "plans");
});

atBothWidths("a list is paged and filtered, and its filters live in the address", async (open) => {
  const firm = newTenant();
  const [bot, odd] = [firm.agent(), firm.agent("<u>a&b=c#d/?</u>")];
  await odd.call("POST /pay", { text: "refuse" });
  await odd.call("POST /pay", {});
  await Promise.all(Array.from({ length: 50 }, () => bot.call("POST /wipe", {})));
  const page = await open(base, { token: firm.reviewer().token, at: "receipts" });
  await rows(page).nth(49).waitFor();
  await bot.call("POST /wipe", {});
  await page.getByRole("button", { name: "Show more" }).press("Enter");
  await shows(rows(page), "failed");
  assert.equal(await rows(page).count(), 52);
  await enter(rows(page).nth(50), "link", "<u>a&b=c#d/?</u>");
  await rows(page).nth(2).waitFor({ state: "detached" });
  await type(page, "Status", "failed");
  await type(page, "Operation", "orders.pay\n");
  await page.waitForURL(/operation=orders\.pay&status=failed$/);

  await page.reload();
  await rows(page).waitFor();
  assert.deepEqual((await cells(rows(page))).slice(1, 5), [
    "<u>a&b=c#d/?</u>",
    "orders.pay",
    "failed",
    "0 credits",
  ]);
  assert.equal(await field(page, "Caller").inputValue(), "<u>a&b=c#d/?</u>");
  await assertNoMarkup(page);
  await audit(page, "filtered");
  await type(page, "Before", "01312020\t0930AM\n");
  await shows(page, "There are no receipts to show.");
  assert.match(page.url(), /&until=2020-0[12]-/);
  await enter(page, "link", "Clear");
  await rows(page).nth(49).waitFor();
  await page.goto(`${base}/_ops/console#/receipts?since=soon`);
  await shows(page, "invalid_input");
});

atBothWidths("an unknown outcome stands out until it is settled", async (open) => {
  const firm = newTenant();
  const [buyer, shipper, rita] = [
    firm.agent("buyer"),
    firm.agent("shipper"),
    firm.reviewer("on-call"),
  ];
  const task = await shipper.call("POST /ship", {});
  const [{ id }] = (await rita.call("GET /_ops/approvals")).approvals;
  await buyer.call("POST /pay", {});
  await rita.call(`POST /_ops/approvals/${id}/approve`);
  await ended(shipper, task);
  await shipper.call("POST /wipe", {});
  for (const text of ["refuse", "lose", "fine"]) await buyer.call("POST /pay", { text });
  await buyer.call("POST /buy", {});
  const page = await open(base, { token: rita.token });
  await enter(page, "link", /^Receipts ?1$/);
  await shows(page.locator("tr.unknown"), "outcome unknown");
  await shows(page, "1 with an unknown outcome");
  await page.getByRole("link", { name: /^Approvals ?1$/ }).waitFor();
  await audit(page, "receipts");
  await enter(page, "link", "1 with an unknown outcome");
  await rows(page).nth(1).waitFor({ state: "detached" });
  await enter(rows(page), "link", /receipt_/);
  await shows(page, "Nobody can say yet whether this call took effect.");

  const { outcomes } = JSON.parse(desk.opgen("admin", "outcomes", "list"));
  desk.opgen(
    "admin",
    "outcomes",
    "settle",
    outcomes.find((it) => it.tenant === firm.tenant).id,
    "--never",
  );
  await shows(page, "Corrected by");
  await page.getByRole("banner").getByRole("link", { name: "Receipts", exact: true }).waitFor();
});

atBothWidths("spending is summed by caller and operation, with a chart", async (open) => {
  const firm = newTenant();
  const [bot, odd] = [firm.agent(), firm.agent("<i>crawler</i>", "--scope", "notes")];
  for (const caller of [bot, bot, bot, odd]) await caller.call("POST /pay", {});
  await bot.call("POST /pay", { text: "refuse" });
  await odd.call("PUT /notes/a", {});
  const rita = firm.person("rita", "--scope", "ops:approve", "--scope", "notes");
  const page = await open(base, { token: rita.token });
  await enter(page, "link", "Spending");
  await page.getByRole("heading", { name: "21 credits" }).waitFor();
  const part = (name) => page.getByRole("region", { name, exact: true });
  assert.deepEqual(await cells(part("By caller")), ["bot", "3", "15", "<i>crawler</i>", "2", "6"]);
  assert.deepEqual(await cells(part("By operation")), [
    "orders.pay",
    "4",
    "20",
    "notes.save_all",
    "1",
    "1",
  ]);
  const bars = await page
    .locator(".bars > div > span")
    .evaluateAll((all) => all.map((it) => parseFloat(it.style.height)));
  assert.ok(bars.reduce((a, b) => a + b) > 99, String(bars));
  await page
    .getByRole("img", { name: /^\d{4}-\d\d-\d\d: \d+ credits$/ })
    .first()
    .waitFor();
  await assertNoMarkup(page);
  await audit(page, "spending");
  await enter(part("By caller"), "link", "<i>crawler</i>");
  await page.getByRole("heading", { name: "6 credits" }).waitFor();
  await enter(part("By operation").getByRole("row", { name: /notes/ }), "link", "1");
  await title(page, "Receipts");
  await shows(rows(page), "notes.save_all");
  assert.equal(await rows(page).count(), 1);
});

atBothWidths("a plan that has ended shows what was charged", async (open) => {
  const bot = newTenant().agent();
  const plan = await bot.plan([
    { id: "deposit", operation: "orders.pay", input: {} },
    { id: "balance", operation: "orders.pay", input: { text: "refuse" }, after: ["deposit"] },
    { id: "ship", operation: "orders.ship", input: {}, after: ["balance"] },
  ]);
  const page = await open(base, { token: bot.token, at: `plans/${plan.id}` });
  await shows(page, /^18 credits quoted$/);
  await enter(page, "button", "Apply the plan");
  await shows(page, "5 credits charged of 18 credits quoted");
  await shows(page.locator(".details"), "0 credits charged of 5 credits quoted");
  await shows(node(page, "ship"), "0 charged");
  await audit(page, "plan");
});

atBothWidths(
  "a plan of a hundred nodes can be read, and walked with the arrow keys",
  async (open) => {
    const bot = newTenant().agent();
    const step = (id, ...after) => ({ id, operation: "orders.pay", input: { text: id }, after });
    const wide = Array.from({ length: 60 }, (_, n) =>
      step(`pay_the_supplier_number_${n}`, "start"),
    );
    const long = Array.from({ length: 38 }, (_, n) => step(`step_${n + 1}`, `step_${n}`));
    const { id } = await bot.plan([
      step("start"),
      ...wide,
      step("step_0", ...wide.map((it) => it.id)),
      ...long,
    ]);
    const page = await open(base, { token: bot.token, at: `plans/${id}` });
    await tabTo(node(page, "start"));
    await page.keyboard.press("ArrowRight");
    await shows(page.locator(".details h2"), /^pay_the_supplier_number_0$/);
    assert.deepEqual(await page.locator(".near strong").allInnerTexts(), [
      "start",
      wide[0].id,
      "step_0",
    ]);
    await shows(node(page, "step_38"), "after step_37");
    const faults = await page.locator(".graph").evaluate((graph) => {
      const boxes = [...graph.querySelectorAll(".node")].map((it) => it.getBoundingClientRect());
      const meet = (a, b) =>
        a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      const cut = [graph, ...graph.querySelectorAll(".node > *")].filter(
        (it) => it.scrollWidth > it.clientWidth,
      );
      return {
        nodes: boxes.length,
        overlaps: boxes.filter((a) => boxes.some((b) => meet(a, b))).length,
        cut: cut.length,
      };
    });
    assert.deepEqual(faults, { nodes: 100, overlaps: 0, cut: 0 });
    await audit(page, "large-plan");
  },
);
