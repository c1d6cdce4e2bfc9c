// The controls that are one input. Left blank, each is absent.

import { h } from "../dom.js";
import { pretty } from "../show/json.js";
import { parseJson, same, stringifyJson } from "../sdk/json.js";
import { rounding } from "./numbers.js";
import { isSecret } from "./secrets.js";
import { spelt } from "./shape.js";

/** @import { Members } from "../sdk/contract.js" */
/** @import { Control, Place, Reading } from "./field.js" */
/** @import { Shape } from "./shape.js" */

const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
const SAMPLES = new Map([
  ["date", "2030-01-31"],
  ["date-time", "2030-01-31T09:30:00Z"],
  ["time", "09:30:00Z"],
  ["uri", "https://…"],
]);

/**
 * The server fills in a default, so a form only shows it.
 * @param {Members} keywords
 */
function placeholder(keywords) {
  if (keywords.default !== undefined) return `Default: ${spelt(keywords.default)}`;
  return SAMPLES.get(String(keywords.format));
}

/**
 * Enter sends the form, and Shift+Enter adds a line.
 * @param {import("../dom.js").Attributes} attributes
 */
export function textBox(attributes) {
  const input = h("textarea", { ...attributes, rows: 1 });
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    input.form?.requestSubmit();
  });
  return input;
}

/**
 * Its value, unless a number in it would be rounded.
 * @param {string} text
 * @param {string} pointer
 * @param {Reading["faults"]} faults
 */
function exactly(text, pointer, faults) {
  const value = parseJson(text);
  const detail = rounding(text);
  return detail === undefined ? value : void faults.push({ pointer, detail });
}

/** @type {(shape: Shape, place: Place) => Control} */
export function stringControl({ keywords }, { value, bare, required }) {
  // The style sheet tells a blank box by its placeholder, so there always is one.
  const attributes = { ...VERBATIM, placeholder: placeholder(keywords) ?? " " };
  // A text area keeps the line breaks of what is pasted, so a secret is masked by style alone.
  const input = textBox({ ...attributes, class: isSecret(keywords) && "secret" });
  input.value = String(value ?? "");
  const limited = keywords.minLength || keywords.format || keywords.pattern || (bare && required);
  const offersEmpty = value === "" || !limited;
  return {
    element: input,
    input,
    read: () => input.value || undefined,
    ...(offersEmpty && { empty: "" }),
  };
}

/**
 * It is a text box, since a number box rounds beyond 2^53.
 * @type {(shape: Shape, place: Place) => Control}
 */
export function numberControl({ keywords }, { value }) {
  const input = h("input", { ...VERBATIM, placeholder: placeholder(keywords) });
  input.value = value === undefined ? "" : stringifyJson(value);
  /** @type {Control["read"]} */
  const read = (pointer, { faults }) => {
    const text = input.value.trim();
    if (text === "") return undefined;
    const [, sign, whole, rest] =
      /^(?:\+|(-))?(?=\.?\d)0*(\d*)((?:\.\d+)?(?:e[+-]?\d+)?)$/i.exec(text) ?? [];
    if (whole !== undefined) return exactly(`${sign ?? ""}${whole || 0}${rest}`, pointer, faults);
    return void faults.push({ pointer, detail: "is not a number" });
  };
  return { element: input, input, read };
}

/** @type {(shape: Shape, place: Place) => Control} */
export function choiceControl({ choices = [], keywords }, { value, required }) {
  const blank = placeholder(keywords) ?? (required ? "Choose…" : "Not set");
  const options = choices.map(({ label }) => h("option", {}, label));
  const input = h("select", {}, h("option", { value: "" }, blank), ...options);
  const only = required && choices.length === 1;
  input.selectedIndex = only ? 1 : 1 + choices.findIndex((choice) => same(choice.value, value));
  return { element: input, input, read: () => choices[input.selectedIndex - 1]?.value };
}

/** @type {(shape: Pick<Shape, "keywords" | "type">, place: Place) => Control} */
export function jsonControl({ keywords, type }, { value }) {
  const sample =
    type === "object" ? '{"name": "value"}' : type === "array" ? "[…]" : "Any JSON value";
  const input = h("textarea", {
    ...VERBATIM,
    class: "json",
    placeholder: placeholder(keywords) ?? sample,
  });
  input.value = value === undefined ? "" : pretty(value);
  /** @type {Control["read"]} */
  const read = (pointer, { faults }) => {
    try {
      return input.value.trim() === "" ? undefined : exactly(input.value, pointer, faults);
    } catch (error) {
      return void faults.push({
        pointer,
        detail: `is not JSON: ${/** @type {Error} */ (error).message}`,
      });
    }
  };
  return { element: input, input, read };
}
