// Asks for the visitor's credentials, and keeps them once the service has accepted them.

import { ask } from "./calls.js";
import { auths, contract } from "./contract.js";
import { busy, button, fill, h, prose } from "./dom.js";
import { leave } from "./oauth.js";
import { setSecrets } from "./session.js";
import { nameOf, schemes } from "./sdk/credentials.js";

/** @import { Scheme } from "./sdk/contract.js" */

/** @param {Scheme} scheme */
const keyOf = (scheme) => nameOf(scheme).toLowerCase();

/** A box for each credential that some route takes. The first is the token. */
function boxes() {
  const all = auths.flatMap(schemes).filter(({ scheme }) => scheme !== "oauth");
  const distinct = all.filter((one, at) => all.findIndex((it) => keyOf(it) === keyOf(one)) === at);
  return distinct.map((scheme, at) => {
    const [id, required] = [`credential-${at}`, distinct.length === 1];
    const input = h("input", { id, type: "password", autocomplete: "off", required });
    const name = nameOf(scheme);
    const words = name === scheme.scheme ? name : `${scheme.scheme} ${name}`;
    const label = h("label", { for: id }, at === 0 ? "Token" : words);
    return { scheme, input, label, words };
  });
}

/** @param {string} [failure] Of the attempt before. */
export function signIn(failure) {
  const { title, auth } = contract.service;
  const asked = boxes();
  const fault = h("p", { class: "fault", role: "alert" }, failure);
  const issuer = schemes(auth).find((one) => one.scheme === "oauth");
  const submit = issuer
    ? h("button", {}, "Use the token")
    : h("button", { class: "primary" }, "Sign in");
  const go = async () => {
    try {
      await leave();
    } catch (error) {
      fill(fault, error instanceof Error ? error.message : String(error));
    }
  };
  const atIssuer = button("Sign in", go, { class: "primary" });

  async function check() {
    const filled = asked.filter(({ input }) => input.value.trim() !== "");
    if (filled.length === 0) return fill(fault, "Fill in at least one.");
    const credentials = Object.fromEntries(
      filled.map(({ scheme, input }) => [keyOf(scheme), input.value.trim()]),
    );
    // With an issuer first, the token's place is that of `bearer`.
    const as = {
      token: schemes(auth)[0] === issuer ? undefined : asked[0]?.input.value.trim(),
      credentials,
    };
    const { result } = await ask("ops.describe", { id: "ops.list" }, { as });
    // A credential that only some routes take is judged when one of them is called.
    const isJudged = schemes(auth).some((scheme) => Object.hasOwn(credentials, keyOf(scheme)));
    // A policy may forbid this one call to a caller whom it knows.
    if (result.ok || result.problem.code === "forbidden" || !isJudged) {
      dialog.close();
      return setSecrets(as);
    }
    const { code, title, detail } = result.problem;
    fill(
      fault,
      code === "unauthenticated" ? "The service does not accept this token." : (detail ?? title),
    );
  }

  const hasBasic = asked.some(({ scheme }) => scheme.scheme === "basic");
  const basic = hasBasic ? "For `basic`, a token or `user:password`. " : "";
  const several =
    asked.length > 1 ? `The token goes as \`${asked[0]?.words}\`. Fill in what you have. ` : "";
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { submit: (event) => (event.preventDefault(), busy(submit, check)) },
    h("h2", { id: "sign-in" }, `Sign in to ${title}`),
    ...asked.flatMap(({ label, input }) => [label, input]),
    fault,
    h(
      "p",
      { class: "hint" },
      ...prose(
        `${several}${basic}${issuer ? "Your token" : "It"} stays in this tab, and goes only to this service.`,
      ),
    ),
    h(
      "div",
      { class: "actions" },
      issuer && atIssuer,
      asked.length > 0 && submit,
      button("Look around first", () => dialog.close()),
    ),
  );
  const dialog = h("dialog", { "aria-labelledby": "sign-in" }, form);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
