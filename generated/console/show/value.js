// Any JSON value, laid out for reading: members as a list, and like objects as a table.

import { download } from "../calls.js";
import { button, fill, h, scroller } from "../dom.js";
import { held } from "../files.js";
import { isObject, own } from "../sdk/contract.js";
import { stringifyJson } from "../sdk/json.js";
import { pretty } from "./json.js";
import { size } from "./labels.js";

/** @import { Artifact } from "../calls.js" */
/** @import { Child } from "../dom.js" */
/** @import { Json, Members } from "../sdk/contract.js" */

const MOST_COLUMNS = 8;
const DEEPEST = 4;
/** Characters that show as nothing, or reorder their neighbours. Joiners are part of some scripts. */
export const UNSEEN = /((?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}])/u;

/**
 * @param {Json} value
 * @returns {HTMLElement}
 */
export function valueView(value, depth = 0) {
  if (typeof value === "string" && value !== "") return text(value);
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0) {
    return h("code", {}, stringifyJson(value));
  }
  // However deep a file lies, it can be downloaded.
  if (depth > DEEPEST && !holdsFile(value)) return h("pre", {}, text(pretty(value)));
  if (Array.isArray(value)) {
    return (
      table(value) ??
      h("ol", { class: "items" }, ...value.map((item) => h("li", {}, valueView(item, depth + 1))))
    );
  }
  const view = facts(
    Object.entries(value).map(([name, inner]) => [name, valueView(inner, depth + 1)]),
  );
  return isArtifact(value) ? h("div", {}, view, saver(value)) : view;
}

/**
 * @param {Json} value
 * @returns {boolean}
 */
function holdsFile(value) {
  return (
    typeof value === "object" && (isArtifact(value) || Object.values(value ?? {}).some(holdsFile))
  );
}

/**
 * Names beside their values. A row with no value is left out.
 * @param {[string, Child][]} rows
 */
export function facts(rows) {
  const shown = rows.filter(([, value]) => value);
  return h(
    "dl",
    {},
    ...shown.map(([name, value]) => h("div", {}, h("dt", {}, text(name)), h("dd", {}, value))),
  );
}

/**
 * A value under a heading, with a switch to its JSON.
 * @param {string} heading
 * @param {Json} value
 * @param {() => HTMLElement} [readable]
 */
export function valuePanel(heading, value, readable = () => valueView(value)) {
  const body = h("div", {}, readable());
  const flip = () => {
    const raw = toggle.ariaPressed !== "true";
    toggle.ariaPressed = String(raw);
    fill(body, raw ? h("pre", {}, text(pretty(value))) : readable());
  };
  const toggle = button("JSON", flip, { class: "quiet", "aria-pressed": "false" });
  return h(
    "div",
    { class: "panel" },
    h("div", { class: "bar" }, h("h3", {}, heading), toggle),
    body,
  );
}

/**
 * Whoever approves a call must see all of its text, in its true order.
 * @param {string} value
 */
export function text(value) {
  const parts = value
    .split(UNSEEN)
    .map((part, at) => (at % 2 ? h("mark", {}, escaped(part)) : part));
  return h("bdi", {}, ...parts);
}

/**
 * As JSON and JavaScript would escape it.
 * @param {string} unseen
 */
export function escaped(unseen) {
  return unseen.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** @param {Json[]} items */
function table(items) {
  const rows = items.filter(isObject);
  const flat = rows.every(
    (row) => !isArtifact(row) && Object.values(row).every((v) => typeof v !== "object" || !v),
  );
  const columns = [...new Set(rows.flatMap(Object.keys))];
  if (rows.length < items.length || !flat || columns.length === 0 || columns.length > MOST_COLUMNS)
    return undefined;
  /** @type {(value: Json | undefined) => HTMLElement} */
  const cell = (value) => h("td", {}, value !== undefined && valueView(value));
  const head = h("tr", {}, ...columns.map((name) => h("th", { scope: "col" }, text(name))));
  const body = rows.map((row) => h("tr", {}, ...columns.map((name) => cell(own(row, name)))));
  return scroller("Table", h("table", {}, h("thead", {}, head), h("tbody", {}, ...body)));
}

/**
 * @param {Json} value
 * @returns {value is Members & Artifact}
 */
function isArtifact(value) {
  const id = isObject(value) && value.id;
  return typeof id === "string" && (id.startsWith("artifact_") || held.has(id));
}

/** @param {Artifact} artifact */
function saver({ id, label = id, bytes }) {
  const fault = h("p", { class: "fault", role: "alert" });
  async function save() {
    const result = await download(id);
    if (!result.ok) return fill(fault, result.problem.detail ?? result.problem.title);
    const href = URL.createObjectURL(result.output);
    h("a", { href, download: label || id }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return h(
    "div",
    { class: "actions" },
    button("Download", save),
    bytes !== undefined && h("small", {}, size(bytes)),
    fault,
  );
}
