// A stream's latest items, as they come.

import { button, fill, h, refill } from "../dom.js";
import { status } from "../show/labels.js";
import { problemView } from "../show/problem.js";
import { text, valueView } from "../show/value.js";
import { stringifyJson } from "../sdk/json.js";
import { refused } from "../sdk/problem.js";

/** @import { Items } from "../sdk/api.js" */
/** @import { Json } from "../sdk/contract.js" */

const MOST_ITEMS = 100;
/** In characters of JSON. Of a longer item only the start is shown. */
const LONGEST_ITEM = 10_000;

/**
 * @param {Items<Json | undefined>} items
 * @param {AbortController} connection
 */
export function streamView(items, connection) {
  const count = h("small");
  const state = h(
    "div",
    { class: "actions" },
    status("running"),
    button("Stop", () => connection.abort()),
  );
  // A screen reader would never catch up.
  const live = { class: "stack", "aria-live": "off" };
  const list = h("ol", { class: "items", "aria-label": "Items" });

  async function follow() {
    let seen = 0;
    for await (const item of items) {
      list.append(h("li", { value: ++seen }, itemView(item ?? null)));
      if (seen > MOST_ITEMS) list.firstElementChild?.remove();
      const all = `${seen} ${seen === 1 ? "item" : "items"}`;
      fill(count, seen > MOST_ITEMS ? `The last ${MOST_ITEMS} of ${all}` : all);
    }
  }
  follow().then(
    () => refill(state, status("ended")),
    (/** @type {unknown} */ error) => {
      const result = refused(error);
      if (connection.signal.aborted) refill(state, status("stopped"));
      else if (!result.ok) refill(state, problemView(result.problem));
    },
  );
  return h("div", { class: "stack" }, state, h("div", live, count, list));
}

/** @param {Json} item */
function itemView(item) {
  const json = stringifyJson(item);
  if (json.length <= LONGEST_ITEM) return valueView(item);
  return h("pre", {}, text(`${json.slice(0, LONGEST_ITEM)}…`));
}
