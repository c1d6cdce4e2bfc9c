// Keeps a view current by repeating a read.

import { call } from "./calls.js";
import { stringifyJson } from "./sdk/json.js";

/** @import { Result } from "./sdk/api.js" */
/** @import { Members } from "./sdk/contract.js" */

const PAUSE_MS = 1000;
const PASSING = ["unavailable", "rate_limited", "internal"];

/**
 * Shows each answer that differs from the one before. It ends when the element leaves the page,
 * when `show` says "done", or on a problem that will not pass by itself.
 * @template Output
 * @param {Element} element
 * @param {{ id: string, input?: Members, pauseMs?: number, ask?: () => Promise<Result<Output>> }} read
 * @param {(result: Result<Output>) => "done" | void} show
 */
export async function watch(element, { id, input, pauseMs = PAUSE_MS, ask }, show) {
  let shown;
  do {
    if (shown === undefined || !document.hidden) {
      /** @type {Result<Output>} */
      const result = await (ask?.() ?? call(id, input));
      if (!element.isConnected) return;
      const text = stringifyJson(result);
      if (text !== shown && show(result) === "done") return;
      if (!result.ok && !PASSING.includes(result.problem.code)) return;
      shown = text;
    }
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  } while (element.isConnected);
}
