// Ranks operations by where the words of a query are found in them.

import { properties, shapeOf } from "./form/shape.js";
import { policy } from "./show/labels.js";

/** @import { Operation } from "./contract.js" */

/**
 * Its words in lower case: `listAllKeys` and `list_all_keys` have the same.
 * @param {string} text
 */
function wordsOf(text) {
  const spaced = text.replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2");
  return spaced.toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}

/** @param {string} word */
function singular(word) {
  return word.length > 3
    ? word.replace(/ies$/, "y").replace(/(?<=ss|x|ch|sh)es$|(?<!s)s$/, "")
    : word;
}

/**
 * What a search looks through, each part with its weight.
 * @param {Operation} op
 */
export function indexed(op) {
  const { rest, mcp, cli } = op.bindings;
  const names = [
    op.id,
    ...(op.formerly ?? []),
    mcp?.tool,
    cli?.path?.join(" "),
    rest.path && `${rest.method} ${rest.path}`,
    rest.path,
  ];
  const fields = [...properties(shapeOf(op.inputSchema).parts).keys()];
  /** @type {[number, (string | undefined)[]][]} */
  const parts = [
    [8, [op.id]],
    [5, [op.title, ...names]],
    [3, [op.description]],
    [2, [...policy(op).map((one) => one.text), ...fields, ...(op.errors ?? [])]],
  ];
  return {
    names: new Set(names.map((name) => wordsOf(name ?? "").join(" "))),
    length: wordsOf(op.id).length,
    parts: parts.map(([weight, texts]) => {
      const text = texts.join(" ");
      return { weight, text: text.toLowerCase(), words: new Set(wordsOf(text).map(singular)) };
    }),
  };
}

/**
 * Those that have every word, or else those that have the most of them. The best comes first.
 * @template {{ index: ReturnType<typeof indexed> }} Entry
 * @param {Entry[]} entries
 * @param {string} query
 */
export function search(entries, query) {
  const typed = wordsOf(query);
  const words = [...new Set(typed.map(singular))];
  const scored = entries.map((entry) => {
    const { names, length, parts } = entry.index;
    const each = words.map((word) =>
      Math.max(
        ...parts.map(
          (part) => part.weight * (part.words.has(word) ? 2 : +part.text.includes(word)),
        ),
      ),
    );
    const isNamed = names.has(typed.join(" "));
    const score = each.reduce((sum, one) => sum + one, isNamed ? 1000 : 0) - length / 100;
    return { entry, score, found: each.filter(Boolean).length };
  });
  const most = Math.max(1, Math.ceil(words.length / 2), ...scored.map(({ found }) => found));
  const best = scored.filter(({ found }) => found === most).sort((a, b) => b.score - a.score);
  return best.map(({ entry }) => entry);
}
