// An operation's whole input, as fields or as JSON, with each fault beside its field.

import { button, fill, h, prose } from "../dom.js";
import { isObject, own } from "../sdk/contract.js";
import { takesParts } from "../sdk/wire/media.js";
import { focusIn, members } from "./groups.js";
import { jsonControl } from "./scalars.js";
import { gather } from "./shape.js";

/** @import { Operation } from "../contract.js" */
/** @import { Fault } from "../sdk/api.js" */
/** @import { Members } from "../sdk/contract.js" */
/** @import { Control, Reading } from "./field.js" */

/** @param {Operation} op */
export function inputForm(op) {
  const { parts } = gather(op.inputSchema);
  const { rest } = op.bindings;
  const { fields: places, encoding } = rest;
  /** @param {string} name */
  const isBare = (name) => encoding !== "json" || (own(places, name)?.in ?? "body") !== "body";
  const body = h("div", { "data-sends-files": encoding === "raw" || takesParts(rest) });
  const general = h("p", { class: "fault", tabindex: -1 });
  let asJson = false;
  /** @type {Pick<Control, "element" | "read">} */
  let editor;
  /** @type {Reading} */
  let reading = { faults: [], fields: new Map() };

  /** @param {Members} value */
  function set(value) {
    const place = { required: true, depth: 0, value };
    editor = asJson
      ? jsonControl({ keywords: {}, type: "object" }, place)
      : members(parts, place, isBare);
    editor.element.ariaLabel = asJson ? "Input as JSON" : null;
    toggle.textContent = asJson ? "Edit as fields" : "Edit as JSON";
    const none = !asJson && editor.element.childElementCount === 0;
    fill(body, none ? h("p", { class: "hint" }, "This operation takes no input.") : editor.element);
    fill(general);
  }

  /** The input, unless a fault keeps it from being read. Then the faults are shown. */
  function read() {
    for (const old of element.querySelectorAll(".field > .fault")) fill(old);
    for (const old of element.querySelectorAll("[aria-invalid]")) old.ariaInvalid = null;
    fill(general);
    reading = { faults: [], fields: new Map() };
    const value = editor.read("", reading) ?? {};
    if (isObject(value) && reading.faults.length === 0) return value;
    return void blame(
      isObject(value) ? reading.faults : [{ pointer: "", detail: "is not a JSON object" }],
    );
  }

  /** The input, unless it has a fault. None is shown. */
  function peek() {
    /** @type {Reading} */
    const quiet = { faults: [], fields: new Map() };
    const value = editor.read("", quiet) ?? {};
    return isObject(value) && quiet.faults.length === 0 ? value : undefined;
  }

  /**
   * Each fault goes to the nearest field that was read, and the focus to the first of them.
   * @param {Fault[]} faults
   */
  function blame(faults) {
    for (const { pointer, detail } of faults) {
      let at = pointer;
      while (at !== "" && !reading.fields.has(at))
        at = at.slice(0, Math.max(at.lastIndexOf("/"), 0));
      const field = reading.fields.get(at);
      const below = pointer.slice(at.length);
      if (field) field.blame(below ? `at \`${below}\` ${detail}` : detail);
      else
        general.append(
          h("span", {}, below ? h("code", {}, below) : "The input", " ", ...prose(detail)),
        );
    }
    const first = element.querySelector("[aria-invalid]")?.closest(".field");
    if (first) focusIn(first);
    else general.focus();
  }

  function flip() {
    const value = read();
    if (value === undefined) return;
    asJson = !asJson;
    set(value);
  }
  const toggle = button("", flip, { class: "quiet" });
  const examples = (op.examples ?? [])
    .map(({ input }) => input ?? {})
    .filter((one) => Object.keys(one).length > 0);
  const fillers = examples.slice(0, 3).map((input, at) => {
    const label = examples.length > 1 ? `Example ${at + 1}` : "Example";
    return button(label, () => set(input), { class: "quiet" });
  });
  const element = h(
    "div",
    {},
    h("div", { class: "bar" }, h("h2", {}, "Input"), ...fillers, toggle),
    body,
    general,
  );
  set({});
  return { element, read, peek, blame, untouched: peek() };
}
