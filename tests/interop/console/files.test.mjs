// Files in the console, against the running example.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { env } from "node:process";
import { test } from "node:test";
import { answer, field, press, shows, visit } from "./browser.mjs";
import { base } from "./example.mjs";

test("a file is uploaded from a form, and the one that comes back is downloaded", async (t) => {
  const page = await visit(t, base, { token: env.AGENT, at: "operations/images.resize" });
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 80, height: 40 } });
  await field(page, "image").setInputFiles({ name: "<b> & é.png", mimeType: "image/png", buffer });
  await shows(page, "Uploaded");
  await field(page, "width").fill("20");
  await press(page, "Run");
  const [download] = await Promise.all([page.waitForEvent("download"), press(answer(page), "Download")]);
  assert.equal(download.suggestedFilename(), "resized.png");
  // A PNG's header has its width and height at this offset.
  assert.deepEqual(readFileSync(await download.path()).subarray(16, 24), Buffer.of(0, 0, 0, 20, 0, 0, 0, 10));
});
