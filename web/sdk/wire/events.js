// The items of a stream, from server-sent events, JSON lines or a JSON sequence.

import { parseJson } from "../json.js";
import { refusal } from "../problem.js";

/** @import { Json, Members } from "../contract.js" */
/** @import { Framing } from "./media.js" */

/** In bytes of JSON. */
const LONGEST_ITEM = 8 << 20;
/** For what frames an item of that size. */
const MARGIN = 64;
/** The data with which many APIs end a stream of JSON events. */
const DONE = "[DONE]";
const [FEED, RETURN, RECORD_SEPARATOR] = [0x0a, 0x0d, 0x1e];
/** What ends a line, besides a line feed. */
const ENDS = { events: RETURN, lines: FEED, sequence: RECORD_SEPARATOR };

/**
 * `failure` is what may be the problem that ends the stream, and is then no item.
 * @typedef {{ item: Json, failure?: Json }} Found
 * @typedef {{ text: string, bytes: number, end: number | undefined }} Line
 * @typedef {{ bytes: number }} Held What is kept of the item's earlier lines.
 */

/**
 * Takes a piece only when an item is asked for, and holds one item's bytes at most.
 * @param {AsyncIterable<Uint8Array>} pieces
 * @param {Framing} framing
 * @param {boolean} wholeEvents Whether an item is the event itself, and not its data.
 */
export function readItems(pieces, framing, wholeEvents) {
  const held = { bytes: 0 };
  const source = lines(pieces, ENDS[framing], held);
  return framing === "events" ? events(source, held, wholeEvents) : texts(source, held, framing);
}

/**
 * @param {AsyncIterable<Uint8Array>} pieces
 * @param {number} otherEnd
 * @param {Held} held
 * @returns {AsyncGenerator<Line, void, void>}
 */
async function* lines(pieces, otherEnd, held) {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let [text, bytes, followsReturn] = ["", 0, false];
  /** @type {(part: Uint8Array, stream: boolean) => void} */
  const add = (part, stream) => {
    bytes += part.length;
    if (bytes + held.bytes > LONGEST_ITEM + MARGIN) {
      throw refusal("too_large", `An item of the stream is longer than ${LONGEST_ITEM} bytes.`);
    }
    try {
      text += decoder.decode(part, { stream });
    } catch {
      throw refusal("internal", "An item of the stream is not UTF-8.");
    }
  };
  for await (const piece of pieces) {
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const end = piece[at];
      if (end !== FEED && end !== otherEnd) continue;
      add(piece.subarray(start, at), false);
      start = at + 1;
      if (!(followsReturn && end === FEED && bytes === 0)) yield { text, bytes, end };
      [text, bytes, followsReturn] = ["", 0, end === RETURN];
    }
    add(piece.subarray(start), true);
  }
  add(new Uint8Array(), false);
  yield { text, bytes, end: undefined };
}

/**
 * @param {AsyncIterable<Line>} source
 * @param {Held} held
 * @param {Framing} framing
 * @returns {AsyncGenerator<Found, void, void>}
 */
async function* texts(source, held, framing) {
  let whole = "";
  for await (const { text, bytes, end } of source) {
    // A text of a sequence may span lines. It is tried only where it is likely to be complete.
    const mayGoOn = framing === "sequence" && end === FEED;
    const isTried = !mayGoOn || whole === "" || /^[}\]]\r?$/.test(text);
    whole += text;
    const value = isTried ? parse(whole) : undefined;
    if (mayGoOn && value === undefined) {
      whole += "\n";
      held.bytes += bytes + 1;
      continue;
    }
    const item = value === undefined ? whole.replace(/[\r\n]+$/, "") : value;
    if (whole.trim() !== "") yield { item, failure: item };
    [whole, held.bytes] = ["", 0];
  }
}

/**
 * An event that has no empty line after it was cut short, and is dropped.
 * @param {AsyncIterable<Line>} source
 * @param {Held} held
 * @param {boolean} wholeEvents
 * @returns {AsyncGenerator<Found, void, void>}
 */
async function* events(source, held, wholeEvents) {
  /** @type {Members} */
  let event = {};
  /** @type {string | undefined} */
  let data;
  for await (const { text, bytes, end } of source) {
    if (end === undefined) return;
    const [, name = "", value = ""] = /^([^:]*):? ?(.*)/s.exec(text) ?? [];
    if (name === "data") {
      data = data === undefined ? value : `${data}\n${value}`;
      held.bytes += bytes - (text.length - value.length) + 1;
    }
    if (name === "event" || name === "id") event[name] = value;
    if (name === "retry" && /^\d{1,15}$/.test(value)) event.retry = Number(value);
    if (text !== "") continue;

    if (data === DONE && !wholeEvents) return;
    if (data !== undefined && (wholeEvents || data !== "")) {
      const parsed = parse(data);
      const item = wholeEvents ? { ...event, data } : parsed === undefined ? data : parsed;
      yield { item, failure: event.event === "problem" ? parsed : undefined };
    }
    [event, data, held.bytes] = [{}, undefined, 0];
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return /** @type {Json} */ (parseJson(text));
  } catch {
    return undefined;
  }
}
