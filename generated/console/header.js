// The bar above every page: the sections, what wants attention in them, and who has signed in.

import { auths, contract, operations } from "./contract.js";
import { button, fill, h, refill } from "./dom.js";
import { askWho, isKnown } from "./me.js";
import { signOut } from "./oauth.js";
import { rowsOf } from "./rows.js";
import { secrets } from "./session.js";
import { credits } from "./show/labels.js";
import { text } from "./show/value.js";
import { signIn } from "./sign-in.js";
import { watch } from "./watch.js";

/** @import { Me } from "./me.js" */
/** @import { Result } from "./sdk/api.js" */

const PAUSE_MS = 3000;
const MOST_COUNTED = 100;
/**
 * By section, the rows that want a person's attention.
 * @type {Map<string, { input: { [name: string]: string }, tone: string, title: string }>}
 */
const COUNTED = new Map([
  ["approvals", { input: { status: "pending" }, tone: "warn", title: "Waiting for you" }],
  ["receipts", { input: { status: "unknown" }, tone: "bad", title: "With an unknown outcome" }],
]);

/** @param {{ name: string, title: string }[]} sections */
export function header(sections) {
  const counts = new Map(sections.map(({ name }) => [name, h("span")]));
  const account = h("div", { class: "account" });
  const links = sections.map(({ name, title }) =>
    h("a", { href: `#/${name}` }, title, counts.get(name)),
  );
  const { title, version } = contract.service;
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
    const who = h("a", { href: "#/me", class: "who" });
    const action = secrets() ? button("Sign out", signOut) : button("Sign in", () => signIn());
    refill(account, isKnown() && who, auths.some(({ scheme }) => scheme !== "none") && action);
    if (isKnown() && operations.has("ops.me")) showWho(who);
    for (const [name, holder] of counts) fill(holder, isKnown() && count(name));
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

/** @param {string} section */
function count(section) {
  const counted = COUNTED.get(section);
  if (!counted) return undefined;
  const element = h("span", { class: `count ${counted.tone}`, title: counted.title, hidden: true });
  /** @param {Result<{ rows: unknown[], next?: string | undefined }>} result */
  function show(result) {
    const count = result.ok ? result.output.rows.length : 0;
    element.hidden = count === 0;
    fill(element, result.ok && `${count}${result.output.next ? "+" : ""}`);
  }
  const read = () => rowsOf(`ops.${section}.list`, counted.input, MOST_COUNTED);
  void watch(element, read, show, PAUSE_MS);
  return element;
}

/** @param {HTMLElement} element */
function showWho(element) {
  fill(element, "Who am I");
  /** @param {Result<Me>} result */
  function show(result) {
    if (!result.ok) return undefined;
    const { name, budget } = result.output;
    fill(element, text(name), budget !== null && h("small", {}, `${credits(budget)} left`));
    return operations.has("ops.budget") ? undefined : "done";
  }
  void watch(element, askWho, show, PAUSE_MS);
}
