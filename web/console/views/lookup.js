// The pages for things that are found by id: one of them, or those that this tab has met.

import { operations } from "../contract.js";
import { address, h } from "../dom.js";
import { seen } from "../session.js";
import { time } from "../show/labels.js";

/** The operation whose form starts or takes a thing of this section, and the link's text. */
const RELATED = new Map([
  ["plans", { id: "ops.plans.prepare", label: "Prepare a plan" }],
  ["receipts", { id: "ops.receipts.verify", label: "Verify a receipt's JSON" }],
]);

/**
 * @param {string} noun
 * @param {(id: string) => HTMLElement} view
 * @returns {(id: string | undefined) => Node[]}
 */
export function lookup(noun, view) {
  const section = `${noun.toLowerCase()}s`;
  return (id) => {
    if (id === undefined) return index(noun, section);
    const title = h("div", { class: "title" }, h("h1", {}, noun), h("small", { class: "id" }, id));
    return [
      h("a", { class: "back", href: `#/${section}` }, `${noun}s`),
      title,
      h("div", { class: "card" }, view(id)),
    ];
  };
}

/**
 * @param {string} noun
 * @param {string} section
 */
function index(noun, section) {
  const id = h("input", {
    "aria-label": `${noun} id`,
    placeholder: `${noun} id`,
    required: true,
    autocapitalize: "off",
  });
  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    location.hash = address(section, id.value.trim());
  }
  const rows = seen().flatMap((one) => {
    if (one.section !== section) return [];
    const name = h(
      "span",
      { class: "what" },
      h("strong", { class: "id" }, one.id),
      h("span", { class: "about" }, one.about),
    );
    return [
      h("li", {}, h("a", { href: address(section, one.id) }, name, h("small", {}, time(one.time)))),
    ];
  });
  const related = RELATED.get(section);
  const offer =
    related &&
    operations.has(related.id) &&
    h("a", { href: address("operations", related.id) }, related.label);
  const none = h(
    "p",
    { class: "empty" },
    `The ${section} that you start or open here will be listed.`,
  );
  return [
    h("div", { class: "title apart" }, h("h1", {}, `${noun}s`), offer),
    h("form", { class: "search", submit }, id, h("button", {}, "Open")),
    h(
      "section",
      { class: "group" },
      h("h2", {}, "Seen in this tab"),
      rows.length > 0 ? h("ul", { class: "list" }, ...rows) : none,
    ),
  ];
}
