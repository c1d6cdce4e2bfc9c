// The bar above every page: the sections, the count of waiting approvals, the budget, signing in.

import { auths, contract, operations } from "./contract.js";
import { button, fill, h, refill } from "./dom.js";
import { signOut } from "./oauth.js";
import { secrets } from "./session.js";
import { credits } from "./show/labels.js";
import { signIn } from "./sign-in.js";
import { PAGE, waiting as firstWaiting } from "./waiting.js";
import { watch } from "./watch.js";

/** @import { Result } from "./sdk/api.js" */

const PAUSE_MS = 3000;

/** @param {{ name: string, title: string }[]} sections */
export function header(sections) {
  const waiting = h("span");
  const account = h("div", { class: "account" });
  const links = sections.map(({ name, title }) =>
    h("a", { href: `#/${name}` }, title, name === "approvals" && waiting),
  );
  const { title, version, auth } = contract.service;
  const icon = h("img", { src: new URL("icon.svg", import.meta.url).href, alt: "" });
  const element = h(
    "header",
    {},
    button("Skip to the page", () => document.querySelector("main")?.focus(), { class: "skip" }),
    h("div", { class: "brand" }, icon, h("strong", {}, title), h("small", {}, version)),
    h("nav", { "aria-label": "Sections" }, ...links),
    account,
  );

  function update() {
    const [count, budget] = [h("span", { class: "count" }), h("small")];
    const signedIn = secrets() !== undefined;
    fill(waiting, count);
    const action = signedIn ? button("Sign out", signOut) : button("Sign in", () => signIn());
    refill(account, budget, auths.some(({ scheme }) => scheme !== "none") && action);
    if (signedIn && operations.has("ops.approvals.list")) showCount(count);
    if ((signedIn || auth.scheme === "none") && operations.has("ops.budget")) showBudget(budget);
  }
  addEventListener("tokenchange", update);
  update();

  /** @param {string | undefined} current */
  function mark(current) {
    links.forEach(
      (link, at) => (link.ariaCurrent = sections[at]?.name === current ? "page" : null),
    );
  }
  return { element, mark };
}

/** @param {HTMLElement} element */
function showCount(element) {
  /** @param {Result<{ approvals: unknown[], next?: string }>} result */
  function show(result) {
    const count = result.ok ? result.output.approvals.length : 0;
    fill(element, result.ok && count > 0 && `${count}${result.output.next ? "+" : ""}`);
  }
  void watch(
    element,
    { id: "ops.approvals.list", pauseMs: PAUSE_MS, ask: () => firstWaiting(PAGE) },
    show,
  );
}

/** @param {HTMLElement} element */
function showBudget(element) {
  /** @param {Result<{ remaining: number | bigint | null }>} result */
  const show = (result) => {
    const left = result.ok ? result.output.remaining : null;
    fill(element, left !== null && `${credits(left)} left`);
  };
  void watch(element, { id: "ops.budget", pauseMs: PAUSE_MS }, show);
}
