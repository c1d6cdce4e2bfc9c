// Path templates, and which of them a server would take a path for.

import { escapeBytes } from "./text.js";

/** @import { Rest } from "../contract.js" */

const PARAMETER = /\{([^}]*?)(\+?)\}/g;
/** What a URL's path can't hold as it is. */
const NOT_IN_PATHS = /[^!-~]|["#<>?\\`{}]/gu;
/** Bounds the search that `{name+}` needs. The slashes of a longer value are escaped. */
const MAX_SEGMENTS = 256;

/**
 * Each parameter's wire name, and whether it may span segments.
 * @param {string} template
 * @returns {{ name: string; spans: boolean }[]}
 */
export function parameters(template) {
  const found = [...template.matchAll(PARAMETER)];
  return found.map(([, name = "", plus]) => ({ name, spans: plus === "+" }));
}

/**
 * The texts around the parameters, each in the one spelling that a server compares.
 * @param {string} template
 */
function literals(template) {
  return template.split(/\{[^}]*\}/).map((literal) => {
    const escaped = literal.replace(NOT_IN_PATHS, escapeBytes);
    return escaped.replace(/%[0-9a-f]{2}/gi, (code) => code.toUpperCase());
  });
}

/**
 * @param {string} template
 * @param {string[]} texts
 */
export function fill(template, texts) {
  return literals(template)
    .map((literal, at) => literal + (texts[at] ?? ""))
    .join("");
}

/** A segment of a template that has parameters. */
class Pattern {
  next = new Node();

  /**
   * There is a literal before each parameter, and one after the last.
   * @param {string[]} literals
   * @param {boolean[]} spans
   */
  constructor(literals, spans) {
    this.literals = literals;
    this.spans = spans;
  }

  /**
   * The leftmost literal is tried first, then the most literal text. The text itself breaks a tie.
   * @this {void}
   * @param {Pattern} a
   * @param {Pattern} b
   */
  static order(a, b) {
    const prefix = (/** @type {Pattern} */ pattern) => pattern.literals[0]?.length ?? 0;
    const literal = (/** @type {Pattern} */ pattern) => pattern.literals.join("").length;
    const spans = (/** @type {Pattern} */ pattern) => Number(pattern.spans.includes(true));
    const text = (/** @type {Pattern} */ pattern) =>
      pattern.spans.map((wide, at) => `${Number(wide)}${pattern.literals[at + 1] ?? ""}`).join(" ");
    const tie = Number(text(a) > text(b)) - Number(text(a) < text(b));
    return prefix(b) - prefix(a) || literal(b) - literal(a) || spans(a) - spans(b) || tie;
  }

  /**
   * The parameters' texts, none empty. An earlier one takes all it can: `a.tar` and `gz`.
   * @param {string} text
   */
  capture(text) {
    const [prefix = "", ...separators] = this.literals;
    const suffix = separators.pop() ?? "";
    const inner = text.slice(prefix.length);
    if (!text.startsWith(prefix) || !inner.endsWith(suffix)) return undefined;
    let rest = inner.slice(0, inner.length - suffix.length);
    if (inEscape(inner, rest.length)) return undefined;
    /** @type {string[]} */
    const values = [];
    for (const separator of separators.reverse()) {
      let at = rest.length - separator.length - 1;
      while (at >= 0 && (!rest.startsWith(separator, at) || inEscape(rest, at))) at--;
      if (at < 0) return undefined;
      values.unshift(rest.slice(at + separator.length));
      rest = rest.slice(0, at);
    }
    values.unshift(rest);
    /**
     * @param {string} value
     * @param {number} at
     */
    const fits = (value, at) => value && (this.spans[at] || !value.includes("/"));
    return values.every(fits) ? values : undefined;
  }
}

/**
 * Whether the character at `at` is one of the two digits of an escape.
 * @param {string} text
 * @param {number} at
 */
function inEscape(text, at) {
  /** @param {number} start */
  const opens = (start) => start >= 0 && /^%[0-9A-F]{2}/.test(text.slice(start, start + 3));
  return opens(at - 1) || opens(at - 2);
}

/**
 * @typedef {object} Found
 * @property {Rest} route
 * @property {string[]} values
 */

class Node {
  /** @type {Map<string, Node>} */
  literals = new Map();
  /**
   * In the order in which they are tried.
   * @type {Pattern[]}
   */
  patterns = [];
  /** @type {Rest[]} */
  ends = [];

  /**
   * @param {string} segment
   * @returns {Node}
   */
  after(segment) {
    const around = literals(segment);
    const spans = parameters(segment).map((parameter) => parameter.spans);
    if (spans.length === 0) {
      const next = this.literals.get(around.join("")) ?? new Node();
      this.literals.set(around.join(""), next);
      return next;
    }
    const shape = JSON.stringify([around, spans]);
    const known = this.patterns.find((it) => JSON.stringify([it.literals, it.spans]) === shape);
    if (known) return known.next;
    const pattern = new Pattern(around, spans);
    this.patterns.push(pattern);
    this.patterns.sort(Pattern.order);
    return pattern.next;
  }

  /**
   * @param {string} method
   * @param {string[]} segments
   * @param {string[]} values
   * @returns {Found | undefined}
   */
  find(method, segments, values) {
    const [first, ...others] = segments;
    if (first === undefined) {
      const route = this.ends.find((end) => end.method === method);
      return route && { route, values };
    }
    let found = this.literals.get(first)?.find(method, others, values);
    for (const pattern of this.patterns) {
      const reach = pattern.spans.includes(true) ? segments.length : 1;
      for (let taken = 1; !found && taken <= reach; taken++) {
        const captured = pattern.capture(segments.slice(0, taken).join("/"));
        found =
          captured && pattern.next.find(method, segments.slice(taken), [...values, ...captured]);
      }
    }
    return found;
  }
}

export class Routes {
  root = new Node();

  /** @param {Rest[]} routes */
  constructor(routes) {
    for (const route of routes) {
      const end = route.path.split("/").reduce((node, segment) => node.after(segment), this.root);
      end.ends.push(route);
    }
  }

  /**
   * Whether a server would take the path that these texts make for this route and these texts.
   * @param {Rest} route
   * @param {string[]} texts
   */
  leadsTo(route, texts) {
    const path = fill(route.path, texts);
    const reserved = (/** @type {string} */ one) => one === "/mcp" || one.startsWith("/_ops/");
    const segments = path.split("/");
    if (reserved(path) !== reserved(route.path) || segments.length > MAX_SEGMENTS) return false;
    const found = this.root.find(route.method, segments, []);
    return found?.route === route && found.values.every((value, at) => value === texts[at]);
  }
}
