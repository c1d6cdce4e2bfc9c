// Asks for the visitor's token, and keeps it once the service has accepted it.

import { call } from "./calls.js";
import { contract } from "./contract.js";
import { busy, button, fill, h, prose } from "./dom.js";
import { setToken } from "./session.js";

export function signIn() {
  const { title, auth } = contract.service;
  const token = h("input", { id: "token", type: "password", autocomplete: "off", required: true });
  const fault = h("p", { class: "fault", role: "alert" });
  const submit = h("button", { class: "primary" }, "Sign in");

  async function check() {
    const result = await call("ops.describe", { id: "ops.list" }, token.value);
    // A policy may forbid this one call to a caller whom it knows.
    if (result.ok || result.problem.code === "forbidden") {
      dialog.close();
      return setToken(token.value.trim());
    }
    const { code, title, detail } = result.problem;
    fill(
      fault,
      code === "unauthenticated" ? "The service does not accept this token." : (detail ?? title),
    );
  }

  const basic = auth.scheme === "basic" ? "A token, or `user:password`. " : "";
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { submit: (event) => (event.preventDefault(), busy(submit, check)) },
    h("h2", { id: "sign-in" }, `Sign in to ${title}`),
    h("label", { for: "token" }, "Token"),
    token,
    fault,
    h(
      "p",
      { class: "hint" },
      ...prose(`${basic}It stays in this tab, and goes only to this service.`),
    ),
    h(
      "div",
      { class: "actions" },
      submit,
      button("Look around first", () => dialog.close()),
    ),
  );
  const dialog = h("dialog", { "aria-labelledby": "sign-in" }, form);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
