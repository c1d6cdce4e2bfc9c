// The forms of docs/http.md in the console: against `opgen mock`, and against a stand-in server.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { copyFileSync, mkdirSync } from "node:fs";
import { test } from "node:test";
import { answer, field, press, run as send, shows, visit } from "./browser.mjs";
import { compile, serve } from "./fixture.mjs";
import { host } from "./hosted.mjs";

function prepare(folder) {
  mkdirSync(`${folder}/operations`);
  copyFileSync(`${import.meta.dirname}/../typescript/http.yaml`, `${folder}/operations/http.yaml`);
  copyFileSync(`${import.meta.dirname}/../typescript/http.opgen.yaml`, `${folder}/opgen.yaml`);
}
const contract = compile(prepare);

const hosted = await host(["mock"], prepare);
const [mock, token] = [hosted.base, hosted.token("--name", "person", "--kind", "human")];

async function open(page, id) {
  await page.evaluate((hash) => (globalThis.location.hash = hash), `#/operations/${id}`);
  await page.getByRole("heading", { name: id }).waitFor();
}

async function run(page, inputs, expected) {
  for (const [name, text] of Object.entries(inputs)) await field(page, name).fill(text);
  await send(page);
  await shows(answer(page), expected);
}

test("a file, a redirect, a cookie, a foreign error and a text come back", async (t) => {
  const page = await visit(t, mock, { token, at: "operations/reports.get" });
  await run(page, { id: "ready" }, "report.html");
  await page.evaluate(() => {
    const { URL } = globalThis;
    const create = URL.createObjectURL;
    URL.createObjectURL = (blob) => ((globalThis.offered = blob.type), create(blob));
  });
  await page.route("**/_ops/artifacts/*", (route) => route.abort());
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    press(answer(page), "Download"),
  ]);
  assert.equal(download.suggestedFilename(), "report.html");
  assert.equal(await page.evaluate(() => globalThis.offered), "application/octet-stream");

  await run(page, { id: "moved" }, "/elsewhere");
  await shows(answer(page), /^302$/);
  await run(page, { id: "wrong" }, "api_error");
  await run(page, { id: "later", theme: "a b;é" }, /^202$/);
  await open(page, "send.text");
  await run(page, { text: "é\n1" }, "<p>é</p>");
  await open(page, "reports.elsewhere");
  await run(page, {}, /^here$/);
  await open(page, "feed.points");
  await run(page, {}, /^ended$/);
  await shows(answer(page), "2 items");
  await open(page, "feed.guarded");
  await shows(page, "scopes read + issues or admin");
});

for (const name of ["cookie session", "query key"]) {
  test(`a visitor signs in with the ${name} alone`, async (t) => {
    const page = await visit(t, mock, { at: "operations/send.parts" });
    await field(page, name).fill("wrong");
    await page.keyboard.press("Enter");
    await shows(page, "does not accept this token");
    await field(page, name).fill(token);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    await run(page, {}, "succeeded");
  });
}

test("a chosen file is the body, and a route gets its own credential", async (t) => {
  const { base, calls } = await serve(t, contract);
  const page = await visit(t, base, { at: "operations/send.raw" });
  await field(page, "Token").fill("t0ken");
  await field(page, "header X-Own").fill("own");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await field(page, "file").setInputFiles({
    name: "a.gif",
    mimeType: "image/gif",
    buffer: Buffer.from("GIF"),
  });
  for (const name of ["Edit as JSON", "Edit as fields"]) await press(page, name);
  await run(page, {}, "succeeded");
  await open(page, "reports.elsewhere");
  await run(page, {}, "succeeded");
  assert.deepEqual(
    calls.map(({ path, headers, body }) => [
      path,
      headers["x-own"] ?? headers["content-type"],
      body,
    ]),
    [
      ["/raw", "image/gif", "GIF"],
      ["/elsewhere", "own", ""],
    ],
  );
});

test("the next page is where `Link` says, unless that is another host", async (t) => {
  const links = ["<?page=2>; rel=next", "<http://127.0.0.1:2/other>; rel=next"];
  const { base, calls } = await serve(t, contract, (response) =>
    response.writeHead(200, { link: links.shift() }).end("[1]"),
  );
  const page = await visit(t, base, { at: "operations/reports.list" });
  await press(page, "Look around first");
  await run(page, {}, "succeeded");
  await press(page, "Next page");
  await shows(answer(page), "The next page is on another server");
  assert.deepEqual(
    calls.map(({ path }) => path),
    ["/reports", "/reports?page=2"],
  );
});

test("a stream is shown live and bounded, until it is stopped or the page is left", async (t) => {
  let [stream, closed] = [];
  const { base } = await serve(t, contract, (response) => {
    [stream, closed] = [response, once(response, "close")];
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write('data: {"y":"first"}\n\n');
  });
  const page = await visit(t, base, { token: "t0ken", at: "operations/feed.points" });
  await shows(page.locator(".badges"), /^stream$/);
  await run(page, {}, /^first$/);
  stream.write("data: {}\n\n".repeat(149));
  await shows(answer(page), "The last 100 of 150 items");
  assert.equal(await answer(page).getByRole("listitem").count(), 100);
  await press(page, "Stop");
  await closed;
  await shows(answer(page), /^stopped$/);

  await run(page, {}, /^1 item$/);
  stream.end(
    'event: problem\ndata: {"type":"urn:opgen:problem:x","code":"x","status":500,"title":"Broke"}\n\n',
  );
  await shows(answer(page), "Broke");
  await run(page, {}, /^running$/);
  await open(page, "send.text");
  await closed;
});
