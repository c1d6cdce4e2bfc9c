// What a form sends for each kind of schema and of `auth`, under a prefix.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import {
  PHONE,
  answer,
  assertFitsWidth,
  faultOf,
  field,
  press,
  run,
  shows,
  visit,
} from "./browser.mjs";
import { compile, serve } from "./fixture.mjs";
import { atBothWidths, audit, enter, type } from "./keyboard.mjs";

const project = (auth) =>
  compile((folder) => {
    mkdirSync(`${folder}/operations`);
    copyFileSync(`${import.meta.dirname}/records.yaml`, `${folder}/operations/records.yaml`);
    writeFileSync(`${folder}/opgen.yaml`, `title: <u>Things</u>\nauth: ${auth}\n`);
  });
const unguarded = project("none");

async function form(t, { contract = unguarded, ...options } = {}) {
  const { base, calls } = await serve(t, contract);
  const page = await visit(t, base, { at: "operations/things.save", ...options });
  await field(page, "id").fill("a/b c");
  async function send() {
    const answered = page.waitForResponse((response) => response.url().includes("/things/"));
    await run(page);
    await answered;
    await shows(answer(page), "succeeded");
    return calls.at(-1);
  }
  return { page, send, calls };
}

test("every kind of field is sent as it was filled in, on a phone", async (t) => {
  const { page, send } = await form(t, PHONE);
  const group = (name) => page.getByRole("group", { name, exact: true });
  await field(page, "trace").fill("t1");
  await field(page, "serial").fill("18446744073709551615");
  await field(page, "ratio").fill(".5");
  await field(page, "title").fill("two\nlines");
  await field(page, "public").selectOption("false");
  await field(page, "level").selectOption('"1"');
  for (const tag of ["gone", "kept"]) {
    await press(group("tags"), "Add item");
    await page.keyboard.type(tag);
  }
  await group("tags").getByRole("button", { name: "Remove item" }).first().click();
  await press(group("limits"), "Add entry");
  await page.keyboard.type("__proto__");
  await field(group("limits"), "value").fill("-9007199254740993");
  await press(group("address"), "Fill in");
  await page.keyboard.type("Oslo");
  await field(page, "payment").selectOption("invoice");
  await field(page, "days").fill("30");
  await field(page, "either").selectOption("integer");
  await field(page, "value").last().fill("7");
  await press(group("tree"), "Fill in");
  for (const name of ["root", "branch"]) {
    await page.keyboard.type(name);
    await press(group("children").last(), "Add item");
  }
  await page.keyboard.type("leaf");
  await field(page, "pair").fill('["a", 9007199254740993]');

  const sent = await send();
  const expected =
    '{"serial":18446744073709551615,"ratio":0.5,"title":"two\\nlines","public":false,"level":"1","tags":["kept"],' +
    '"limits":{"__proto__":-9007199254740993},"address":{"city":"Oslo"},"payment":{"kind":"invoice","days":30},' +
    '"either":7,"tree":{"name":"root","children":[{"name":"branch","children":[{"name":"leaf"}]}]},' +
    '"pair":["a",9007199254740993]}';
  assert.deepEqual(
    [sent.method, sent.path, sent.headers["x-trace"]],
    ["PUT", "/things/a%2Fb%20c", "t1"],
  );
  assert.equal(sent.body, expected);
  await shows(answer(page), "18446744073709551615");
  await assertFitsWidth(page);

  await press(page, "Edit as JSON");
  await press(page, "Edit as fields");
  assert.equal(await field(page, "days").inputValue(), "30");
  assert.equal((await send()).body, expected);
});

test("absent, null and empty are three things", async (t) => {
  const { page, send } = await form(t);
  assert.equal((await send()).body, "{}");
  for (const name of [
    "note is null",
    "address is null",
    "title is empty",
    "tags is empty",
    "limits is empty",
  ]) {
    await field(page, name).check();
  }
  assert.deepEqual(JSON.parse((await send()).body), {
    note: null,
    address: null,
    title: "",
    tags: [],
    limits: {},
  });
  await field(page, "note is empty").check();
  assert.equal(JSON.parse((await send()).body).note, "");
});

test("any JSON survives a visit to the fields", async (t) => {
  const { page, send } = await form(t);
  const values = [
    null,
    "",
    "a\r\nb",
    " x ",
    0,
    1.5,
    false,
    [],
    [null, ""],
    { "": null, "a\r": 1, kind: "card" },
  ];
  const names = [
    "serial",
    "note",
    "public",
    "level",
    "tags",
    "limits",
    "address",
    "payment",
    "either",
    "tree",
    "other",
  ];
  for (const value of values) {
    const input = Object.fromEntries(names.map((name) => [name, value]));
    await press(page, "Edit as JSON");
    await field(page, "Input as JSON").fill(JSON.stringify({ id: "a", ...input }));
    await press(page, "Edit as fields");
    assert.deepEqual(JSON.parse((await send()).body), input);
  }
});

test("what can't be read is shown beside its field, and nothing is sent", async (t) => {
  const { page, calls } = await form(t);
  await field(page, "serial").fill("12x");
  await field(page, "anything").fill("{");
  await press(page, "Add item");
  await press(page, "Run");
  assert.equal(await faultOf(field(page, "serial")), "serial is not a number");
  assert.equal(await faultOf(field(page, "item")), "item needs a value");
  assert.match(await faultOf(field(page, "anything")), /^anything is not JSON/);
  assert.deepEqual(calls, []);
});

test("markup in a record, an input or an output is text", async (t) => {
  const { page, send } = await form(t);
  await field(page, "title").fill("<iframe></iframe>\u202e");
  await send();
  for (const text of [
    "<u>Things</u>",
    "Saves a <b>thing</b>. <img src=x",
    "<script>alert(1)</script>",
  ]) {
    await shows(page, text);
  }
  await shows(answer(page), "<iframe></iframe>\\u202e");
  assert.equal(await page.locator("body :is(u, i, script, iframe, [onerror])").count(), 0);
});

for (const [auth, token, header, expected] of [
  ["bearer", "t0ken", "authorization", "Bearer t0ken"],
  ["basic", "ada:pw", "authorization", "Basic YWRhOnB3"],
  ["{header: X-Key, prefix: Key}", "t0ken", "x-key", "Key t0ken"],
]) {
  test(`the token travels as \`auth: ${auth}\` says, until signing out`, async (t) => {
    const { page, send } = await form(t, { contract: project(auth), token });
    assert.equal((await send()).headers[header], expected);
    await press(page, "Sign out");
    await field(page, "id").fill("a");
    assert.equal((await send()).headers[header], undefined);
  });
}

async function byKeyboard(open, t, reply) {
  const { base, calls } = await serve(t, unguarded, reply);
  const page = await open(base, { at: "operations/things.save" });
  await type(page, "id", "a");
  async function sent(action) {
    await Promise.all([page.waitForResponse("**/things/a"), action()]);
    await shows(answer(page), "succeeded");
    return calls.at(-1).body;
  }
  return { page, sent, calls };
}

atBothWidths("a union's branch is sent with its tag, also an optional one", async (open, t) => {
  const { page, sent } = await byKeyboard(open, t);
  await type(page, "pet", "dog");
  assert.equal(
    await sent(() => type(page, "name", "Rex\n")),
    '{"pet":{"kind":"dog","name":"Rex"}}',
  );
  await type(page, "removal", "soft");
  assert.deepEqual(JSON.parse(await sent(() => enter(page, "button", "Run"))).removal, {
    how: "soft",
  });
  await audit(page, "form");
});

atBothWidths("Enter in a map's key sends the form", async (open, t) => {
  const { page, sent } = await byKeyboard(open, t);
  await enter(page, "button", "Add entry");
  await type(page, "value", "1");
  assert.equal(await sent(() => type(page, "key", "cpu\n")), '{"limits":{"cpu":1}}');
});

atBothWidths("a number is sent as it was typed, or refused", async (open, t) => {
  const { page, sent, calls } = await byKeyboard(open, t);
  for (const [typed, fault] of [
    ["0.12345678901234567890", "would be rounded to 0.12345678901234568"],
    ["9007199254740993.5", "would be rounded to 9007199254740994"],
    ["1e-400", "would be rounded to 0"],
    ["1e400", "is too large for a number"],
  ]) {
    await type(page, "ratio", `${typed}\n`);
    assert.equal(await faultOf(field(page, "ratio")), `ratio has ${typed}, which ${fault}`);
  }
  await type(page, "ratio", "1.50e3");
  await type(page, "anything", '["1e400", 1.0000000000000000001]');
  await enter(page, "button", "Run");
  assert.match(await faultOf(field(page, "anything")), /^anything has 1\.0000000000000000001,/);
  assert.deepEqual(calls, []);
  await audit(page, "faults");
  await type(page, "anything", "[0.1, 123456789012345678901234567890]");
  assert.equal(
    await sent(() => enter(page, "button", "Run")),
    '{"ratio":1500,"anything":[0.1,123456789012345678901234567890]}',
  );
});

atBothWidths("each file of a list has a download, however deep", async (open, t) => {
  const file = (name) => ({ id: `artifact_${name}`, label: `${name}.txt`, bytes: 3 });
  const output = { files: [file("one"), file("two")], deep: [[[[[[[file("six")]]]]]]] };
  const { page, sent } = await byKeyboard(open, t, (response) =>
    response.end(JSON.stringify(output)),
  );
  await sent(() => page.keyboard.press("Enter"));
  for (const name of ["one", "two", "six"]) {
    const item = answer(page)
      .getByRole("listitem")
      .filter({ hasText: `${name}.txt` })
      .last();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      enter(item, "button", "Download"),
    ]);
    assert.deepEqual(
      [download.suggestedFilename(), readFileSync(await download.path(), "utf8")],
      [`${name}.txt`, name],
    );
  }
  await audit(page, "files");
});
