// Starts the console, and shows the page that the address's fragment names.

import { contract, operations } from "./contract.js";
import { fill, h } from "./dom.js";
import { header } from "./header.js";
import { failure } from "./oauth.js";
import { secrets } from "./session.js";
import { signIn } from "./sign-in.js";
import { inbox } from "./views/approvals.js";
import { catalog } from "./views/catalog.js";
import { lookup } from "./views/lookup.js";
import { operationPage } from "./views/operation.js";
import { planView } from "./views/plan.js";
import { receiptView } from "./views/receipt.js";
import { taskView } from "./views/task.js";

/**
 * @typedef {object} Section
 * @property {string} name
 * @property {string} title
 * @property {string} [needs] The built-in operation without which the service has no such thing.
 * @property {(id: string | undefined) => Node[]} page
 */

/** @type {Section[]} */
const ALL = [
  { name: "operations", title: "Operations", page: (id) => (id ? operationPage(id) : catalog()) },
  { name: "approvals", title: "Approvals", needs: "ops.approvals.list", page: inbox },
  { name: "tasks", title: "Tasks", needs: "ops.tasks.get", page: lookup("Task", taskView) },
  { name: "plans", title: "Plans", needs: "ops.plans.get", page: lookup("Plan", planView) },
  {
    name: "receipts",
    title: "Receipts",
    needs: "ops.receipts.get",
    page: lookup("Receipt", receiptView),
  },
];
const sections = ALL.filter(({ needs }) => needs === undefined || operations.has(needs));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const top = header(sections);

function place() {
  const [name, id] = location.hash.split("/").slice(1);
  try {
    return { name: name || "operations", id: id ? decodeURIComponent(id) : undefined };
  } catch {
    return { name, id };
  }
}

function show() {
  const { name, id } = place();
  const section = sections.find((one) => one.name === name);
  // The page before lets go of its files and its stream.
  dispatchEvent(new Event("pagechange"));
  fill(main, ...(section?.page(id) ?? [h("h1", {}, "There is no such page")]));
  document.title = [id, section?.title, contract.service.title].filter(Boolean).join(" · ");
  top.mark(name);
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
addEventListener("tokenchange", () => {
  // Signing in keeps a form that is being filled.
  const { name, id } = place();
  if (name !== "operations" || id === undefined || !secrets()) show();
});
document.body.prepend(top.element);
show();
if (contract.service.auth.scheme !== "none" && (failure || !secrets())) signIn(failure);
