// An operation's reference, the code that it offers, and the search that finds it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { env, execPath } from "node:process";
import { test } from "node:test";
import { promisify } from "node:util";
import { answer, field, press, shows, visit } from "./browser.mjs";
import { base, desk, heard, newTenant } from "./desk.mjs";
import { compile, serve } from "./fixture.mjs";
import { assertNoMarkup, atBothWidths, audit, enter, tabTo } from "./keyboard.mjs";

const part = (page, name) => page.getByRole("region", { name, exact: true });

atBothWidths("an operation is explained to someone who can't call it", async (open) => {
  const page = await open(base, {
    token: newTenant().agent().token,
    at: "operations/notes.save_all",
  });
  await shows(page, "You can't call this: your token lacks notes.");
  const expected = {
    "Policy and cost": [
      "The token must hold notes.",
      "takes 1 credit from your budget",
      "900 times a minute",
      "needs an idempotency key",
    ],
    "Input and output": [
      "matches ^[A-Z]{3}$",
      "at most 18446744073709551615 · more than 0",
      /^large$/,
      "<b>What</b> it says.",
      /^saved$/,
    ],
    Errors: ["<i>Nothing</i> is left", "over_budget", "rate_limited"],
    Examples: ["</code><img src=x>", "sold_out"],
  };
  for (const [name, texts] of Object.entries(expected))
    for (const text of texts) await shows(part(page, name), text);
  await tabTo(page.locator("summary").first());
  await page.keyboard.press("Enter");
  await shows(page.locator("details"), "at most 200 characters");
  await assertNoMarkup(page);
  await audit(page, "reference");
  for (const [name, text] of [
    ["CLI", "desk notes save"],
    ["MCP", '"name": "save_notes"'],
    ["TypeScript", "client.notes.saveAll("],
  ]) {
    await enter(page, "button", name);
    await shows(part(page, "The same call in code"), text);
  }

  const stranger = await open(base, { at: "operations/notes.save_all" });
  await enter(stranger, "button", "Look around first");
  await shows(part(stranger, "Policy and cost"), "The token must hold notes.");
});

desk.opgen("build");
mkdirSync(`${desk.folder}/node_modules`);
symlinkSync(`${desk.folder}/generated/typescript`, `${desk.folder}/node_modules/desk-sdk`);

/** What runs a sample of each kind. */
function runnersFor(token) {
  const options = { cwd: desk.folder, env: { ...env, DESK_TOKEN: token } };
  const run = (...words) => promisify(execFile)(words[0], words.slice(1), options);
  return {
    curl: (code) => run("bash", "-c", code),
    CLI: (code) => run("bash", "-c", `desk() { "$OPGEN" call "$@"; }\n${code}`),
    TypeScript: (code) => run(execPath, "--input-type=module", "-e", code),
    async MCP(body) {
      const headers = {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      };
      await (await globalThis.fetch(`${base}/mcp`, { method: "POST", headers, body })).text();
    },
  };
}

test("each sample, run as it is, makes the call that the form makes", async (t) => {
  const { token } = newTenant().agent("bot", "--scope", "notes");
  const page = await visit(t, base, { token, at: "operations/notes.save_all" });
  const samples = part(page, "The same call in code");
  const odd = 'it\'s "$(echo x)" `id` ${HOME} \\ !! ; & é */ </pre>';
  const unseen = "a\nb\tc\u202e\u001b[0m\u2028'\\";
  const inputs = [
    {
      folder: odd.replace(/[/\\]/g, ""),
      query: `${odd}[]{}`,
      trace: odd,
      title: `--${odd}`,
      wait: "=",
      size: "small",
    },
    { folder: "-x", title: unseen, query: unseen },
    {
      folder: "@x",
      title: "@/none",
      note: { text: unseen },
      labels: { ["__proto__"]: odd, [odd]: "\0" },
    },
  ].map((input) => JSON.stringify(input).replace("{", '{"serial":18446744073709551615,'));
  const lastHeard = () => {
    const { body, ...rest } = heard.pop();
    return { ...rest, body: JSON.parse(body), serial: /"serial":(\d+)/.exec(body)?.[1] };
  };
  await press(page, "Edit as JSON");
  for (const input of inputs) {
    await field(page, "Input as JSON").fill(input);
    await Promise.all([page.waitForResponse("**/notes/*"), press(page, "Run")]);
    await shows(answer(page), "succeeded");
    const expected = lastHeard();
    for (const [name, runner] of Object.entries(runnersFor(token))) {
      // Another input in between, so that each gets a key of its own.
      for (const text of ['{"folder": "other"}', input])
        await field(page, "Input as JSON").fill(text);
      await press(samples, name);
      const code = await samples.locator("pre").textContent();
      assert.doesNotMatch(code, /(?!\n)[\p{Cc}\p{Cf}]/u);
      assert.ok(!code.includes(token));
      await runner(code);
      assert.equal(heard.length, 1, code);
      assert.deepEqual(lastHeard(), expected, code);
    }
  }
  await assertNoMarkup(page);

  await field(page, "Input as JSON").fill(
    '{"folder": "a", "password": "hunter2", "vault": [{"pin": 424242424}]}',
  );
  await shows(samples, /SECRET[^]*SECRET/);
  assert.doesNotMatch(await samples.innerText(), /hunter2|424242424/);
  await field(page, "Input as JSON").fill("{");
  await shows(samples, "The form has a fault");
  assert.equal(await samples.locator("pre").isVisible(), false);
});

test("a sample sends the reader's file, as the body or as a part", async (t) => {
  const { token } = newTenant().agent();
  const page = await visit(t, base, { token });
  const samples = part(page, "The same call in code");
  writeFileSync(`${desk.folder}/cat.png`, "whiskers");
  for (const [id, expected] of [
    ["photos.put", /^whiskers$/],
    ["photos.post", /^(?=[^]*whiskers)(?=[^]*\{"text":"a \\"cat\\"; @home"\})/],
  ]) {
    await page.goto(`${base}/_ops/console#/operations/${id}`);
    await page.getByRole("heading", { name: id }).waitFor();
    for (const name of ["curl", "CLI", "TypeScript"]) {
      await press(samples, name);
      const code = (await samples.locator("pre").textContent()).replace(
        /\b[0-9a-f]{32}\b/,
        `${id}-${name}`,
      );
      await runnersFor(token)[name](code.replaceAll("FILE", "cat.png").replace("/TYPE", "/png"));
      assert.match(heard.pop()?.body ?? "", expected, code);
    }
  }
});

const VERBS = [
  "list",
  "get",
  "create",
  "update",
  "delete",
  "archive",
  "export",
  "count",
  "watch",
  "copy",
];
const NOUNS = [
  "invoice",
  "key",
  "user",
  "team",
  "repo",
  "hook",
  "label",
  "policy",
  "address",
  "order",
];
const AREAS = [
  "billing",
  "admin",
  "search",
  "audit",
  "storage",
  "mail",
  "chat",
  "build",
  "docs",
  "legal",
];
const thousand = compile((folder) => {
  const records = AREAS.flatMap((area) =>
    NOUNS.flatMap((noun) =>
      VERBS.map((verb) => ({
        id: `${area}.${noun}s.${verb}`,
        description: `Lets a user of a team ${verb} the ${noun} in ${area}, with a key.`,
        effect: "read",
        inputSchema: {
          type: "object",
          properties: { [`${verb}_${noun}_${area}_token`]: "string" },
        },
        bindings: { rest: `GET /${area}/${noun}/${verb}`, mcp: `${verb}_${area}_${noun}` },
      })),
    ),
  );
  records[777].inputSchema.properties.iban = "string";
  mkdirSync(`${folder}/operations`);
  writeFileSync(`${folder}/opgen.yaml`, "auth: none\n");
  writeFileSync(
    `${folder}/operations/all.yaml`,
    records.map((it) => JSON.stringify(it)).join("\n---\n"),
  );
});

atBothWidths("search finds an operation among a thousand", async (open, t) => {
  const page = await open((await serve(t, thousand)).base);
  await tabTo(page.getByRole("searchbox"));
  for (const [query, id] of [
    ["admin.users.list", "admin.users.list"],
    ["delete mail key", "mail.keys.delete"],
    ["how do I export billing invoices", "billing.invoices.export"],
    ["copy_chat_team", "chat.teams.copy"],
    ["GET /docs/user/get", "docs.users.get"],
    ["IBAN", "build.policys.count"],
    ["legal ord upd", "legal.orders.update"],
  ]) {
    await page.keyboard.press("Control+A");
    await page.keyboard.insertText(query);
    assert.equal(await page.locator(".list strong").first().innerText(), id, query);
  }
  await audit(page, "search");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "legal.orders.update" }).waitFor();
  await page.goBack();
  assert.equal(await page.getByRole("searchbox").inputValue(), "legal ord upd");
});
