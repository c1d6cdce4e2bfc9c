// Finds the numbers that would not be sent as they were typed.

import { mapNumbers, parseJson, stringifyJson } from "../sdk/json.js";

/**
 * What is wrong with the first such number, if there is one.
 * @param {string} text Valid JSON.
 */
export function rounding(text) {
  /** @type {string | undefined} */
  let fault;
  mapNumbers(text, (written) => {
    const sent = stringifyJson(parseJson(written));
    if (sent === "null") fault ??= `has ${written}, which is too large for a number`;
    else if (canonical(sent) !== canonical(written))
      fault ??= `has ${written}, which would be rounded to ${sent}`;
    return "";
  });
  return fault;
}

/**
 * One spelling for each amount: its significant digits, and the place of the first.
 * @param {string} written
 */
function canonical(written) {
  const [mantissa = "", exponent = "0"] = written.replace("-", "").split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const digits = [...(whole + fraction)];
  const first = digits.findIndex((digit) => digit !== "0");
  if (first < 0) return "0";
  const significant = digits.slice(first, digits.findLastIndex((digit) => digit !== "0") + 1);
  return `${significant.join("")}e${whole.length - first + Number(exponent)}`;
}
