// Tests that run at two widths, use the keyboard alone, and have axe look at what they show.

import assert from "node:assert/strict";
import { env } from "node:process";
import { test } from "node:test";
import axe from "axe-core";
import { PHONE, assertFitsWidth, field, visit } from "./browser.mjs";

const WIDTHS = {
  desktop: { viewport: { width: 1280, height: 800 } },
  phone: { ...PHONE, colorScheme: "dark" },
};

/** `open` is `visit` at the test's width. */
export function atBothWidths(name, body) {
  for (const [width, options] of Object.entries(WIDTHS)) {
    test(`${name}, ${width}`, (t) =>
      body((base, more) => visit(t, base, { ...options, ...more }), t));
  }
}

/** Presses Tab, or Shift+Tab if the element lies behind, until the focus is on it. */
export async function tabTo(element) {
  await element.waitFor();
  for (let presses = 0; presses < 150; presses++) {
    const key = await element.evaluate((it) => {
      if (it.matches(":focus")) return it.matches(":focus-visible") ? undefined : "Tab";
      const order = it.compareDocumentPosition(it.ownerDocument.activeElement);
      return order & it.DOCUMENT_POSITION_FOLLOWING ? "Shift+Tab" : "Tab";
    });
    if (!key) return;
    await element.page().keyboard.press(key);
  }
  assert.fail(`Tab does not reach ${element}`);
}

export async function enter(within, role, name) {
  const element = within.getByRole(role, { name, exact: true }).first();
  await tabTo(element);
  await element.page().keyboard.press("Enter");
}

/** Replaces a field's text. In a menu, it chooses what begins so. */
export async function type(within, name, text) {
  const element = field(within, name);
  const { keyboard } = element.page();
  await tabTo(element);
  if (await element.evaluate((it) => it.value !== "" && !it.matches("select"))) {
    await keyboard.press("Control+A");
    await keyboard.press("Delete");
  }
  await keyboard.type(text);
}

/** The page fits its width and has no serious fault. With `CONSOLE_SHOTS`, its picture goes there. */
export async function audit(page, name) {
  await assertFitsWidth(page);
  if (env.CONSOLE_SHOTS) {
    const path = `${env.CONSOLE_SHOTS}/${name}-${page.viewportSize().width}.png`;
    await page.screenshot({ path, fullPage: true });
  }
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    globalThis.axe.run({ preload: false, resultTypes: ["violations"] }),
  );
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    [],
    name,
  );
}

/** No text has become an element. */
export async function assertNoMarkup(page) {
  assert.equal(
    await page
      .locator("main :is(img, i, u, script, iframe, [onerror]), main b:not(.ways b)")
      .count(),
    0,
  );
}
