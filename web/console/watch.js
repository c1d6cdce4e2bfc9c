// Keeps a view current by repeating a read.

import { stringifyJson } from "./sdk/json.js";

/** @import { Result } from "./sdk/api.js" */

const PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;

/**
 * Shows each answer that differs from the one before, until the element leaves the page or `show`
 * says "done". Any problem may be a proxy's and pass, so one only makes the pauses longer.
 * @template Output
 * @param {Element} element
 * @param {() => Promise<Result<Output>>} read
 * @param {(result: Result<Output>) => "done" | void} show
 */
export async function watch(element, read, show, pauseMs = PAUSE_MS) {
  let shown;
  let failures = 0;
  do {
    if (shown === undefined || !document.hidden) {
      const result = await read();
      if (!element.isConnected) return;
      const text = stringifyJson(result);
      if (text !== shown && show(result) === "done") return;
      shown = text;
      failures = result.ok ? 0 : failures + 1;
    }
    await pause(Math.min(pauseMs * 1.5 ** failures, LONGEST_PAUSE_MS));
  } while (element.isConnected);
}

/**
 * It ends early when the visitor comes back to the tab.
 * @param {number} ms
 */
function pause(ms) {
  const back = new AbortController();
  return new Promise((resolve) => {
    setTimeout(resolve, ms);
    document.addEventListener("visibilitychange", resolve, { signal: back.signal });
  }).then(() => back.abort());
}
