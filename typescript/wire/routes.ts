// Path templates, and which of them a server would take a path for.

import type { Rest } from "../contract.js";
import { escapeBytes } from "./text.js";

const PARAMETER = /\{([^}]*?)(\+?)\}/g;
/** What a URL's path can't hold as it is. */
const NOT_IN_PATHS = /[^!-~]|["#<>?\\`{}]/gu;
/** Bounds the search that `{name+}` needs. The slashes of a longer value are escaped. */
const MAX_SEGMENTS = 256;

/** Each parameter's wire name, and whether it may span segments. */
export function parameters(template: string): { name: string; spans: boolean }[] {
  const found = [...template.matchAll(PARAMETER)];
  return found.map(([, name = "", plus]) => ({ name, spans: plus === "+" }));
}

/** The texts around the parameters, each in the one spelling that a server compares. */
function literals(template: string): string[] {
  return template.split(/\{[^}]*\}/).map((literal) => {
    const escaped = literal.replace(NOT_IN_PATHS, escapeBytes);
    return escaped.replace(/%[0-9a-f]{2}/gi, (code) => code.toUpperCase());
  });
}

export function fill(template: string, texts: string[]): string {
  return literals(template)
    .map((literal, at) => literal + (texts[at] ?? ""))
    .join("");
}

/** A segment of a template that has parameters. */
class Pattern {
  readonly next = new Node();

  /** There is a literal before each parameter, and one after the last. */
  constructor(
    readonly literals: string[],
    readonly spans: boolean[],
  ) {}

  /** The leftmost literal is tried first, then the most literal text. The text itself breaks a tie. */
  static order(this: void, a: Pattern, b: Pattern): number {
    const prefix = (pattern: Pattern) => pattern.literals[0]?.length ?? 0;
    const literal = (pattern: Pattern) => pattern.literals.join("").length;
    const spans = (pattern: Pattern) => Number(pattern.spans.includes(true));
    const text = (pattern: Pattern) =>
      pattern.spans.map((wide, at) => `${Number(wide)}${pattern.literals[at + 1] ?? ""}`).join(" ");
    const tie = Number(text(a) > text(b)) - Number(text(a) < text(b));
    return prefix(b) - prefix(a) || literal(b) - literal(a) || spans(a) - spans(b) || tie;
  }

  /** The parameters' texts, none empty. An earlier one takes all it can: `a.tar` and `gz`. */
  capture(text: string): string[] | undefined {
    const [prefix = "", ...separators] = this.literals;
    const suffix = separators.pop() ?? "";
    const inner = text.slice(prefix.length);
    if (!text.startsWith(prefix) || !inner.endsWith(suffix)) return undefined;
    let rest = inner.slice(0, inner.length - suffix.length);
    if (inEscape(inner, rest.length)) return undefined;
    const values: string[] = [];
    for (const separator of separators.reverse()) {
      let at = rest.length - separator.length - 1;
      while (at >= 0 && (!rest.startsWith(separator, at) || inEscape(rest, at))) at--;
      if (at < 0) return undefined;
      values.unshift(rest.slice(at + separator.length));
      rest = rest.slice(0, at);
    }
    values.unshift(rest);
    const fits = (value: string, at: number) => value && (this.spans[at] || !value.includes("/"));
    return values.every(fits) ? values : undefined;
  }
}

/** Whether the character at `at` is one of the two digits of an escape. */
function inEscape(text: string, at: number): boolean {
  const opens = (start: number) => start >= 0 && /^%[0-9A-F]{2}/.test(text.slice(start, start + 3));
  return opens(at - 1) || opens(at - 2);
}

interface Found {
  route: Rest;
  values: string[];
}

class Node {
  readonly literals = new Map<string, Node>();
  /** In the order in which they are tried. */
  readonly patterns: Pattern[] = [];
  readonly ends: Rest[] = [];

  after(segment: string): Node {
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

  find(method: string, segments: string[], values: string[]): Found | undefined {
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
  private readonly root = new Node();

  constructor(routes: Rest[]) {
    for (const route of routes) {
      const end = route.path.split("/").reduce((node, segment) => node.after(segment), this.root);
      end.ends.push(route);
    }
  }

  /** Whether a server would take the path that these texts make for this route and these texts. */
  leadsTo(route: Rest, texts: string[]): boolean {
    const path = fill(route.path, texts);
    const reserved = (one: string) => one === "/mcp" || one.startsWith("/_ops/");
    const segments = path.split("/");
    if (reserved(path) !== reserved(route.path) || segments.length > MAX_SEGMENTS) return false;
    const found = this.root.find(route.method, segments, []);
    return found?.route === route && found.values.every((value, at) => value === texts[at]);
  }
}
