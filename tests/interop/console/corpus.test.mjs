// Every operation of a large imported document has a form that can be filled in and sent.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { env } from "node:process";
import { test } from "node:test";
import { fillAndRun, visit } from "./browser.mjs";
import { compile, serve } from "./fixture.mjs";

const document = resolve(env.CONSOLE_DOCUMENT ?? "../shared/corpus/openapi/oxide.json");
const skip = !existsSync(document) && `${document} is absent`;

test("a form for every operation of an imported document", { skip }, async (t) => {
  const contract = compile((_, opgen) => opgen("import", document));
  const { base, calls } = await serve(t, contract);
  // Painting is most of the cost, so the window is small.
  const page = await visit(t, base, { token: "t0ken", viewport: { width: 360, height: 240 } });
  const operations = JSON.parse(contract).operations.filter(({ id }) => !id.startsWith("ops."));
  const total = { controls: 0, json: 0 };
  const unsent = [];
  for (const { id, bindings } of operations) {
    calls.length = 0;
    const { controls, json, refused, answer } = await fillAndRun(page, id);
    if (calls[0]?.method !== bindings.rest.method)
      unsent.push(`${id}: ${refused.join("; ") || answer}`);
    total.controls += controls;
    total.json += json;
  }
  t.diagnostic(
    `${operations.length} operations, ${total.controls} controls, ${total.json} of them JSON`,
  );
  assert.deepEqual(unsent, []);
  assert.ok(total.json < total.controls / 10);
});
