// One value of a form: its label, its control, its faults, and whether it is absent, null or empty.

import { button, fill, h, newId, prose } from "../dom.js";
import { same } from "../sdk/json.js";
import { fileControl } from "./file.js";
import { arrayControl, mapControl, objectControl } from "./groups.js";
import { choiceControl, jsonControl, numberControl, stringControl } from "./scalars.js";
import { canShow } from "./shape.js";
import { unionControl } from "./union.js";
import { kindOf, limits } from "./words.js";

/** @import { Fault } from "../sdk/api.js" */
/** @import { Json } from "../sdk/contract.js" */
/** @import { Shape } from "./shape.js" */

/**
 * What reading a form finds besides the input.
 * @typedef {{ faults: Fault[], fields: Map<string, Field> }} Reading
 */

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {HTMLElement} [input] What its label names. Without one it is a group.
 * @property {(pointer: string, reading: Reading) => Json | undefined} read Undefined is absent.
 * @property {Json} [empty] The value that it can't tell from absent by itself.
 */

/**
 * @typedef {object} Place
 * @property {boolean} required
 * @property {number} depth How far it lies below the last thing that the visitor opened.
 * @property {Json | undefined} [value] What it starts with.
 * @property {boolean} [bare] REST carries it outside a JSON body, where null and empty mean absent.
 */

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {Control["read"]} read
 * @property {(detail: string) => void} blame
 */

/** A longer one helps nobody to fill in a field. */
const LONGEST_LIMIT = 56;

const CONTROLS = {
  string: stringControl,
  number: numberControl,
  choice: choiceControl,
  json: jsonControl,
  object: objectControl,
  map: mapControl,
  array: arrayControl,
  union: unionControl,
  file: fileControl,
};

/**
 * The shape's own control, or JSON for a value that it would not give back unchanged.
 * @param {Shape} shape
 * @param {Place} place
 * @returns {Control}
 */
export function control(shape, place) {
  const fits = place.value === undefined || canShow(shape, place.value);
  return CONTROLS[fits ? shape.kind : "json"](shape, place);
}

/**
 * @param {string} name
 * @param {Shape} shape
 * @param {Place} place
 * @param {() => void} [remove] Takes it out of its list.
 * @returns {Field}
 */
export function field(name, shape, place, remove) {
  const id = newId();
  const takesNull = shape.nullable && !place.bare && shape.kind !== "json";
  const isNull = takesNull && place.value === null;
  const {
    element: body,
    input,
    read,
    empty,
  } = control(shape, isNull ? { ...place, value: undefined } : place);
  const holder = h("fieldset", { class: "control", role: "none" }, body);

  const fixed = [
    ...(empty === undefined ? [] : [{ label: "empty", value: empty }]),
    ...(takesNull ? [{ label: "null", value: null }] : []),
  ].map(({ label, value }) => {
    const checked = same(value, place.value);
    const box = h("input", {
      type: "checkbox",
      "aria-label": `${name} is ${label}`,
      checked,
      change: pick,
    });
    return { box, value, element: h("label", { class: `chip chip-${label}` }, box, label) };
  });
  const chosen = () => fixed.find(({ box }) => box.checked);
  holder.disabled = chosen() !== undefined;
  /** @type {(event: Event) => void} */
  function pick({ target }) {
    for (const { box } of fixed) box.checked &&= box === target;
    holder.disabled = chosen() !== undefined;
  }

  const { description, title } = shape.keywords;
  const about = description ?? (title === name ? undefined : title);
  const fault = h("p", { class: "fault", id: `${id}-fault` });
  const element = h(
    "div",
    {
      class: "field",
      role: input ? undefined : "group",
      "aria-labelledby": input ? undefined : `${id}-name`,
    },
    h(
      "div",
      { class: "head" },
      h(input ? "label" : "span", { class: "name", id: `${id}-name`, for: input && id }, name),
      place.required && !remove && h("small", { class: "required" }, "required"),
      h("small", {}, summary(shape)),
    ),
    h("p", { class: "hint", id: `${id}-hint` }, ...prose(String(about ?? ""))),
    holder,
    h(
      "div",
      { class: "switches" },
      ...fixed.map((one) => one.element),
      remove && button("Remove", remove, { class: "quiet", "aria-label": `Remove ${name}` }),
    ),
    fault,
  );
  const described = input ?? element;
  described.id = id;
  described.setAttribute("aria-describedby", `${id}-fault ${id}-hint`);
  if (input && place.required) input.ariaRequired = "true";

  /** @type {Field} */
  const self = {
    element,
    read(pointer, reading) {
      reading.fields.set(pointer, self);
      const value = chosen() ? chosen()?.value : read(pointer, reading);
      // A list has no absent item.
      if (value === undefined && remove && !reading.faults.some((one) => one.pointer === pointer)) {
        reading.faults.push({ pointer, detail: "needs a value" });
      }
      return value;
    },
    blame(detail) {
      fill(fault, ...fault.childNodes, h("span", {}, `${name} `, ...prose(detail)));
      described.ariaInvalid = "true";
      element.hidden = false;
    },
  };
  return self;
}

/**
 * The type and its limits in a few words.
 * @param {Shape} shape
 */
function summary(shape) {
  const brief = limits(shape).filter((one) => one.length <= LONGEST_LIMIT);
  const isMenu = shape.kind === "union" || shape.kind === "choice";
  return [!isMenu && kindOf(shape), ...brief].filter(Boolean).join(" · ");
}
