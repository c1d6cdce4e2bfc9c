// The control for an `ops.Artifact`. A file is uploaded when it is chosen, so a call that is sent
// again names the same one. On a route that carries files it is held, and goes with the call.

import { upload } from "../calls.js";
import { fill, h } from "../dom.js";
import { held, hold } from "../files.js";
import { size } from "../show/labels.js";
import { member } from "../sdk/contract.js";
import { isLocal } from "../sdk/local.js";

/** @import { Control, Place } from "./field.js" */
/** @import { Shape } from "./shape.js" */

/** @type {(shape: Shape, place: Place) => Control} */
export function fileControl(_, { value }) {
  const input = h("input", { type: "file", change: send });
  const id = h("input", {
    "aria-label": "id of an uploaded file",
    placeholder: "or the id of an uploaded file",
  });
  const state = h("p", { class: "hint", role: "status" });
  const first = String(member(value, "id") ?? "");
  let chosen = isLocal(first) && held.has(first) ? value : undefined;
  if (chosen) fill(state, `${String(member(chosen, "label"))} goes with the call.`);
  else id.value = first;
  id.addEventListener("input", () => {
    if (!chosen) return;
    [chosen, input.value] = [undefined, ""];
    fill(state);
  });
  /** @type {File | undefined} */
  let uploading;

  /** @returns {Promise<void>} */
  async function send() {
    const file = (uploading = input.files?.[0]);
    id.value = "";
    state.className = "hint";
    chosen = undefined;
    fill(state, file && "Uploading…");
    if (!file) return;
    if (input.closest("[data-sends-files]")) {
      [chosen, uploading] = [hold(file), undefined];
      return fill(state, `${size(file.size)}. It goes with the call.`);
    }
    const result = await upload(file);
    if (uploading !== file) return;
    uploading = undefined;
    if (result.ok) {
      id.value = result.output.id;
      return fill(state, `Uploaded ${size(file.size)}.`);
    }
    // So that choosing the same file again is a change.
    input.value = "";
    state.className = "fault";
    fill(state, `The file was not uploaded. ${result.problem.detail ?? result.problem.title}`);
  }

  /** @type {Control["read"]} */
  function read(pointer, { faults }) {
    if (uploading) faults.push({ pointer, detail: "is still being uploaded" });
    const text = id.value.trim();
    if (text === "") return chosen;
    return text === member(value, "id") ? value : { id: text };
  }
  return { element: h("div", { class: "upload" }, input, id, state), input, read };
}
