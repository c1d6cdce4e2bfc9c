// A failure, with what the visitor can do about it.

import { button, h, prose } from "../dom.js";
import { signIn } from "../sign-in.js";
import { status } from "./labels.js";
import { valueView } from "./value.js";

/** @import { Child } from "../dom.js" */
/** @import { Problem } from "../sdk/api.js" */
/** @import { Json } from "../sdk/contract.js" */

const UNDECIDED = ["approval_required", "in_progress", "unavailable", "rate_limited"];

/**
 * @param {Problem} problem
 * @param {Child[]} advice
 */
export function problemView({ code, declared, title, detail, errors = [], data }, ...advice) {
  const faults = errors.map((one) =>
    h("li", {}, h("code", {}, one.pointer || "input"), " ", ...prose(one.detail)),
  );
  return h(
    "div",
    { class: `notice ${UNDECIDED.includes(code) ? "warn" : "bad"}`, role: "alert" },
    h(
      "div",
      { class: "bar" },
      h("strong", {}, title),
      code === "outcome_unknown" && status("unknown"),
      h("code", {}, declared && declared !== code ? `${code} · ${declared}` : code),
    ),
    detail && h("p", {}, ...prose(detail)),
    faults.length > 0 && h("ul", {}, ...faults),
    data !== undefined && valueView(/** @type {Json} */ (data)),
    code === "unauthenticated" && h("div", { class: "actions" }, button("Sign in", signIn)),
    ...advice,
  );
}
