// Headless Chromium, and pages that fail their test on any script error or outside request.

import assert from "node:assert/strict";
import { env } from "node:process";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

const browser = await chromium.launch({
  executablePath: env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
});
after(() => browser.close());

/** Opens the console of the service at `base`, and signs in if a token is given. */
export async function visit(t, base, { token, at = "", issuer = base, ...options } = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(Number(env.CONSOLE_TIMEOUT_MS ?? 30_000));

  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    // Chromium reports each answer that is no success, and each breach of the policy.
    if (message.type() === "error" && !message.text().startsWith("Failed to load"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    const url = request.url();
    if (![base, issuer].some((one) => url.startsWith(`${one}/`)) || (token && url.includes(token)))
      faults.push(`requested ${url}`);
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${base}/_ops/console#/${at}`);
  if (token) await signIn(page, token);
  await page.getByRole("heading", { level: 1, includeHidden: true }).waitFor();
  return page;
}

export async function signIn(page, token) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}

export const field = (within, name) => within.getByLabel(name, { exact: true });
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const answer = (page) => page.getByRole("region", { name: "Answer" });
export const shows = (within, text) => within.getByText(text).first().waitFor();

/** Presses Run, and says yes if the console asks. */
export async function run(page) {
  await press(page, "Run");
  const yes = page.getByRole("dialog").getByRole("button", { name: /^Run / });
  if (await yes.count()) await yes.click();
}

/** The fault that a screen reader is told with a control, once there is one. */
export async function faultOf(control) {
  await control.and(control.page().locator("[aria-invalid=true]")).waitFor();
  const [id] = (await control.getAttribute("aria-describedby")).split(" ");
  return control.page().locator(`#${id}`).textContent();
}

export async function assertFitsWidth(page) {
  const width = await page.locator("html").evaluate((root) => root.scrollWidth);
  assert.ok(width <= page.viewportSize().width, `${page.url()} is ${width} wide`);
}

/**
 * Opens an operation's form, fills every field two levels deep, and sends it. Gives the counts of
 * controls and of those that are JSON, and the faults that kept the form from being sent.
 */
export function fillAndRun(page, id) {
  return page.locator("main").evaluate(async (main, id) => {
    const window = main.ownerDocument.defaultView;
    const all = (selector) => [...main.querySelectorAll(selector)];
    const until = (done) =>
      new Promise((resolve) => {
        const observer = new window.MutationObserver(
          () => done() && resolve(observer.disconnect()),
        );
        observer.observe(main, { childList: true, subtree: true });
        if (done()) resolve(observer.disconnect());
      });
    window.location.hash = `#/operations/${id}`;
    await until(() => main.querySelector("h1").textContent === id);

    const choose = (select) => {
      select.selectedIndex = 1;
      select.dispatchEvent(new window.Event("change"));
    };
    const unchosen = (selector) =>
      all(selector).filter((one) => one.selectedIndex === 0 && one.length > 1);
    const opened = new Set();
    for (let level = 0; level < 2; level++) {
      unchosen("select").forEach(choose);
      for (const add of all("button.add")) if (!opened.has(add) && opened.add(add)) add.click();
    }
    for (let level = 0; level < 8; level++) unchosen("select[aria-required]").forEach(choose);
    // A row that was added must have a value.
    for (const add of all(".field:has(> .switches > button) > .control > div > .add:only-child"))
      add.click();
    for (let level = 0; level < 8; level++) unchosen("select[aria-required]").forEach(choose);
    for (const [at, box] of all("textarea, input:not([type])").entries()) {
      box.value = box.matches(".json") ? '{"a": "b"}' : box.matches("input") ? "1" : `x${at}`;
    }
    for (const picker of all("[data-sends-files] [type=file]")) {
      const chosen = new window.DataTransfer();
      chosen.items.add(new window.File(["x"], "x.txt"));
      picker.files = chosen.files;
      picker.dispatchEvent(new window.Event("change"));
    }

    const answer = main.querySelector("[aria-label=Answer]");
    main.querySelector("form").requestSubmit();
    const refused = all(".fault")
      .map((fault) => fault.textContent)
      .filter(Boolean);
    main.ownerDocument.querySelector("dialog.confirm .danger")?.click();
    if (refused.length === 0)
      await until(() => !/Nothing has been sent|Waiting for the answer/.test(answer.textContent));
    const [controls, json] = [
      all("textarea, select, input:not([type])").length,
      all("textarea.json").length,
    ];
    return { controls, json, refused, answer: answer.textContent };
  }, id);
}
