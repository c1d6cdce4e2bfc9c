// What stands above a list, and above one of its things.

import { operations } from "../contract.js";
import { address, fill, h } from "../dom.js";
import { rowOf } from "../rows.js";
import { facts } from "../show/value.js";
import { watch } from "../watch.js";

/** @import { Child } from "../dom.js" */
/** @import { Result } from "../sdk/api.js" */

/**
 * The heading, and a box that opens a thing by its id.
 * @param {string} noun
 * @param {{ id: string, label: string }} [offer] An operation that starts or takes such a thing.
 */
export function listHead(noun, offer) {
  const label = `${noun} id`;
  const id = h("input", {
    "aria-label": label,
    placeholder: label,
    required: true,
    autocapitalize: "off",
  });
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    location.hash = address(`${noun.toLowerCase()}s`, id.value.trim());
  }
  return h(
    "div",
    { class: "title head-of-list" },
    h("h1", {}, `${noun}s`),
    offer &&
      operations.has(offer.id) &&
      h("a", { href: address("operations", offer.id) }, offer.label),
    h("form", { class: "opener", submit }, id, h("button", {}, "Open")),
  );
}

/**
 * @param {string} noun
 * @param {string} id
 */
export function thingHead(noun, id) {
  return [
    h("a", { class: "back", href: `#/${noun.toLowerCase()}s` }, `${noun}s`),
    h("div", { class: "title" }, h("h1", {}, noun), h("small", { class: "id" }, id)),
  ];
}

/**
 * What the list says of one thing. A failure is left for the thing's own view to show.
 * @template Row
 * @param {string} section
 * @param {string} id
 * @param {(row: Row) => [string, Child][]} describe
 * @param {(row: Row) => boolean} isFinal
 */
export function rowFacts(section, id, describe, isFinal) {
  const element = h("div");
  /** @param {Result<Row | undefined>} result */
  function show(result) {
    if (!result.ok) return undefined;
    const row = result.output;
    fill(element, row && facts(describe(row)));
    return !row || isFinal(row) ? "done" : undefined;
  }
  void watch(element, () => rowOf(section, id), show);
  return element;
}
