// Asks before something that can't be taken back.

import { button, h, newId } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Gives the label of the button that was pressed, or nothing. Cancel has the focus, so that a key
 * which is still held confirms nothing.
 * @param {string} question
 * @param {Child[]} explanation
 * @param {string[]} labels
 * @returns {Promise<string | undefined>}
 */
export function confirm(question, explanation, ...labels) {
  const [title, about] = [newId(), newId()];
  const choices = labels.map((one) => button(one, () => dialog.close(one), { class: "danger" }));
  const cancel = button("Cancel", () => dialog.close(), { autofocus: true });
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "confirm", "aria-labelledby": title, "aria-describedby": about },
    h("h2", { id: title }, question),
    h("div", { class: "stack", id: about }, ...explanation),
    h("div", { class: "actions" }, cancel, ...choices),
  );
  document.body.append(dialog);
  dialog.showModal();
  const leave = () => dialog.close();
  addEventListener("pagechange", leave);
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      removeEventListener("pagechange", leave);
      dialog.remove();
      resolve(dialog.returnValue || undefined);
    });
  });
}
