// Files in the console, against the running example.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { test } from "node:test";
import { answer, field, press, run, shows, visit } from "./browser.mjs";
import { asAgent, base, newProject } from "./example.mjs";

test("a file is uploaded from a form, and the one that comes back is downloaded", async (t) => {
  const page = await visit(t, base, { token: env.AGENT, at: "operations/images.resize" });
  const buffer = await page.screenshot({ clip: { x: 0, y: 0, width: 80, height: 40 } });
  await field(page, "image").setInputFiles({ name: "<b> & é.png", mimeType: "image/png", buffer });
  await shows(page, "Uploaded");
  await field(page, "width").fill("20");
  await press(page, "Run");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    press(answer(page), "Download"),
  ]);
  assert.equal(download.suggestedFilename(), "resized.png");
  // A PNG's header has its width and height at this offset.
  assert.deepEqual(
    readFileSync(await download.path()).subarray(16, 24),
    Buffer.of(0, 0, 0, 20, 0, 0, 0, 10),
  );
});

test("a release goes with its call, once for its key, and comes back as a download", async (t) => {
  const project = await newProject("releases");
  const task = await asAgent("POST", `/v1/projects/${project}/services`, { name: "web" });
  const page = await visit(t, base, { token: env.PERSON, at: "approvals" });
  await press(page, "Approve");
  await shows(page.getByRole("article"), "succeeded");
  const { output } = await asAgent("GET", `/_ops/tasks/${task.id}/result`);
  const open = async (id) => {
    await page.goto(`${base}/_ops/console#/operations/${id}`);
    await page.getByRole("heading", { name: id }).waitFor();
    await field(page, "service_id").fill(output.id);
  };
  const folder = mkdtempSync(join(tmpdir(), "console-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const [path, bytes] = [join(folder, "site.tar"), Buffer.of(0, 255, 13, 10, 128)];
  writeFileSync(path, bytes);

  const keys = [];
  await page.route("**/release", (route) => {
    keys.push(route.request().headers()["idempotency-key"]);
    return keys.length === 1 ? route.abort("connectionreset") : route.continue();
  });
  for (const expected of ["outcome_unknown", "succeeded"]) {
    await page.reload();
    await open("releases.upload");
    await field(page, "bundle").setInputFiles(path);
    await run(page);
    await shows(answer(page), expected);
  }
  assert.deepEqual(keys, [keys[0] ?? "a key", keys[0]]);

  await open("releases.download");
  await press(page, "Run");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    press(answer(page), "Download"),
  ]);
  assert.equal(download.suggestedFilename(), "site.tar");
  assert.deepEqual(readFileSync(await download.path()), bytes);
});
