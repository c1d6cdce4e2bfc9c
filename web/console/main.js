// Starts the console, and shows the page that the address's fragment names.

import { contract, operations } from "./contract.js";
import { fill, h } from "./dom.js";
import { header } from "./header.js";
import { failure } from "./oauth.js";
import { secrets } from "./session.js";
import { signIn } from "./sign-in.js";
import { approvalsPage } from "./views/approvals.js";
import { catalog } from "./views/catalog.js";
import { mePage } from "./views/me.js";
import { operationPage } from "./views/operation.js";
import { plansPage } from "./views/plans.js";
import { receiptsPage } from "./views/receipts.js";
import { spendingPage } from "./views/spending.js";
import { tasksPage } from "./views/tasks.js";

/**
 * @typedef {object} Section
 * @property {string} name
 * @property {string} title
 * @property {string} [needs] The built-in operation without which the service has no such thing.
 * @property {(query: URLSearchParams, id: string | undefined) => Child[]} page
 */

/** @import { Child } from "./dom.js" */

/** @type {Section[]} */
const ALL = [
  {
    name: "operations",
    title: "Operations",
    page: (query, id) => (id ? operationPage(id) : catalog(query)),
  },
  { name: "approvals", title: "Approvals", needs: "ops.approvals.list", page: approvalsPage },
  { name: "tasks", title: "Tasks", needs: "ops.tasks.list", page: tasksPage },
  { name: "plans", title: "Plans", needs: "ops.plans.list", page: plansPage },
  { name: "receipts", title: "Receipts", needs: "ops.receipts.list", page: receiptsPage },
  { name: "spending", title: "Spending", needs: "ops.spending", page: spendingPage },
  { name: "me", title: "Who am I", needs: "ops.me", page: mePage },
];
const sections = ALL.filter(({ needs }) => needs === undefined || operations.has(needs));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const top = header(sections.filter(({ name }) => name !== "me"));

function place() {
  const [, path = "", search] = /^([^?]*)(.*)/s.exec(location.hash) ?? [];
  const [name, id] = path.split("/").slice(1);
  const query = new URLSearchParams(search);
  try {
    return { name: name || "operations", id: id ? decodeURIComponent(id) : undefined, query };
  } catch {
    return { name, id, query };
  }
}

function show() {
  const { name, id, query } = place();
  const section = sections.find((one) => one.name === name);
  // The page before ends its stream, and takes back its question.
  dispatchEvent(new Event("pagechange"));
  fill(main, ...(section?.page(query, id) ?? [h("h1", {}, "There is no such page")]));
  document.title = [id, section?.title, contract.service.title].filter(Boolean).join(" · ");
  top.mark(name);
}

addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
addEventListener("tokenchange", show);
document.body.prepend(top.element);
show();
if (contract.service.auth.scheme !== "none" && (failure || !secrets())) signIn(failure);
