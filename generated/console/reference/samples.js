// The call in the form, as code to copy.

import { button, fill, h, prose } from "../dom.js";
import { withoutSecrets } from "../form/secrets.js";
import { properties, required, shapeOf } from "../form/shape.js";
import { isObject, list, mapMembers } from "../sdk/contract.js";
import { same } from "../sdk/json.js";
import { isLocal, randomWord } from "../sdk/local.js";
import { refused } from "../sdk/problem.js";
import { FILE } from "./placeholders.js";
import { curl } from "./curl.js";
import { cli, mcp, typescript } from "./clients.js";

/** @import { Operation } from "../contract.js" */
/** @import { inputForm } from "../form/form.js" */
/** @import { Shape } from "../form/shape.js" */
/** @import { Json, Members } from "../sdk/contract.js" */

/** @typedef {{ op: Operation, input: Members, key: string | undefined, fileType?: string | undefined }} Call */
/** @typedef {{ code?: string, hint: string }} Sample */

const WRITERS = new Map(Object.entries({ curl, CLI: cli, MCP: mcp, TypeScript: typescript }));
const FAULTY = "The form has a fault, which Run shows. There is a sample again once it is mended.";
const DEEPEST = 4;
/** Kept from one operation to the next. */
let language = "curl";

/**
 * @param {Operation} op
 * @param {ReturnType<typeof inputForm>} form
 */
export function samplesView(op, form) {
  const code = h("pre", { class: "panel code" });
  const [hint, copied] = [h("p", { class: "hint" }), h("small", { role: "status" })];
  const tabs = [...WRITERS.keys()].map((name) =>
    button(name, () => ((language = name), show()), { class: "quiet" }),
  );
  /** @type {Call | undefined} */
  let call;

  function show() {
    const typed = form.peek();
    const isOwn = typed && !isBlank(typed);
    const start =
      op.examples?.[0]?.input ?? /** @type {Members} */ (blank(shapeOf(op.inputSchema), "", 0));
    /** @type {string[]} */
    const types = [];
    const shown = withoutSecrets(isOwn ? typed : start, op.inputSchema);
    const input = mapMembers(shown, (value) => withPlaceholders(value, !isOwn, types));
    // A sample that is pasted twice is one call. Another input is another call.
    if (!call || !same(call.input, input))
      call = { op, input, key: op.idempotency === "none" ? undefined : randomWord() };
    const sample = typed ? written({ ...call, fileType: types[0] }) : { hint: FAULTY };
    const source = sample.code && !isOwn ? "The form is blank, so this input is an example. " : "";
    for (const tab of tabs) tab.ariaPressed = String(tab.textContent === language);
    if (code.textContent !== sample.code) fill(code, sample.code);
    code.hidden = copy.hidden = sample.code === undefined;
    fill(hint, ...prose(source + sample.hint));
    fill(copied);
  }
  /** @param {Members} typed */
  const isBlank = (typed) => Object.keys(typed).length === 0 || same(typed, form.untouched);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(code);
    // There is no clipboard on a page that is served over plain HTTP.
    const wasCopied = await navigator.clipboard?.writeText(code.textContent ?? "").then(
      () => true,
      () => false,
    );
    fill(copied, wasCopied ? "Copied." : "It is selected, for you to copy.");
  });
  const left = new AbortController();
  for (const event of ["input", "change", "click"])
    form.element.addEventListener(event, show, { signal: left.signal });
  addEventListener("pagechange", () => left.abort(), { signal: left.signal });
  show();
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "actions" }, ...tabs),
    code,
    hint,
    h("div", { class: "actions" }, copy, copied),
  );
}

/**
 * @param {Call} call
 * @returns {Sample}
 */
function written(call) {
  try {
    return (WRITERS.get(language) ?? curl)(call);
  } catch (error) {
    const result = refused(error);
    const faults = result.ok ? [] : (result.problem.errors ?? []);
    const said = faults.map(({ pointer, detail }) => `\`${pointer}\` ${detail}.`);
    return { hint: ["No request can carry this input.", ...said].join(" ") };
  }
}

/**
 * No other program knows a file that this page holds, and an example's file is not there.
 * @param {Json} value
 * @param {boolean} isExample
 * @param {string[]} types Gets the media types of the files.
 * @returns {Json}
 */
function withPlaceholders(value, isExample, types) {
  /** @param {Json} inner */
  const within = (inner) => withPlaceholders(inner, isExample, types);
  if (Array.isArray(value)) return value.map(within);
  if (!isObject(value)) return value;
  const id = typeof value.id === "string" ? value.id : "";
  if (!isLocal(id) && !(isExample && id.startsWith("artifact_"))) return mapMembers(value, within);
  if (typeof value.mediaType === "string") types.push(value.mediaType);
  return FILE;
}

/**
 * A value with only what is required, for a record that has no example.
 * @param {Shape} shape
 * @param {string} name
 * @param {number} depth
 * @returns {Json}
 */
function blank({ kind, keywords, parts, choices, variants }, name, depth) {
  const stated = list(keywords.examples)[0] ?? keywords.default ?? choices?.[0]?.value;
  if (stated !== undefined && depth > 0) return stated;
  if (kind === "string") return name.toUpperCase();
  if (kind === "number") return keywords.minimum ?? 1;
  if (kind === "file") return FILE;
  if (kind === "array") return [];
  if (depth > DEEPEST) return {};
  if (variants?.[0] && depth > 0) return blank(variants[0], name, depth + 1);
  const needed = [...properties(parts)].filter(([name]) => required(parts).has(name));
  return Object.fromEntries(
    needed.map(([name, one]) => [name, blank(shapeOf(one), name, depth + 1)]),
  );
}
