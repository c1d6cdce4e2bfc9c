// Where a small plan's nodes and edges go: from the top down, each node in a row below all that
// it depends on.

/** @import { PlanNode } from "./plan.js" */

export const [HEIGHT, ROW] = [76, 120];
const [LANE, GAP] = [4, 12];

/**
 * A node, or the lane by which its edges pass a row. `x` is its middle.
 * @typedef {{ id: string, row: number, lane: boolean, above: Spot[], x: number }} Spot
 */

/**
 * @param {PlanNode[]} nodes
 * @param {number} nodeWidth
 */
export function layOut(nodes, nodeWidth) {
  const needs = new Map(nodes.map((node) => [node.id, node.dependsOn]));
  /** @type {Spot[][]} */
  const rows = [];
  /** @type {Map<string, Spot>} */
  const spots = new Map();
  /** @type {(id: string, row: number, lane: boolean, above: Spot[]) => Spot} */
  const add = (id, row, lane, above) => {
    const spot = { id, row, lane, above, x: 0 };
    (rows[row] ??= []).push(spot);
    return spot;
  };
  /** @type {(from: Spot, row: number) => Spot} */
  const reach = (from, row) =>
    from.row === row
      ? from
      : (rows[row]?.find(({ id }) => id === from.id) ??
        add(from.id, row, true, [reach(from, row - 1)]));
  /** @type {(id: string) => Spot} */
  const place = (id) => {
    const known = spots.get(id);
    if (known) return known;
    const before = (needs.get(id) ?? []).map(place);
    const row = Math.max(-1, ...before.map((spot) => spot.row)) + 1;
    const spot = add(
      id,
      row,
      false,
      before.map((from) => reach(from, row - 1)),
    );
    spots.set(id, spot);
    return spot;
  };
  for (const node of nodes) place(node.id);

  /** @param {Spot} spot */
  const room = (spot) => (spot.lane ? LANE : nodeWidth) + GAP;
  /** @param {Spot[]} row */
  const breadth = (row) => row.reduce((sum, spot) => sum + room(spot), 0);
  /** @param {Spot} spot */
  const pull = ({ above }) => above.reduce((sum, one) => sum + one.x, 0) / (above.length || 1);
  const width = Math.max(...rows.map(breadth));
  for (const row of rows) {
    let left = (width - breadth(row)) / 2;
    for (const spot of row.sort((a, b) => pull(a) - pull(b))) {
      spot.x = left + room(spot) / 2;
      left += room(spot);
    }
  }
  return { spots: rows.flat(), width, height: (rows.length - 1) * ROW + HEIGHT };
}

/**
 * The edges that lead into a spot, and an arrowhead or the lane itself.
 * @param {Spot} spot
 */
export function edges({ x, row, lane, above }) {
  const [start, end] = [(row - 1) * ROW + HEIGHT, row * ROW - (lane ? 0 : 8)];
  const middle = (start + end) / 2;
  const curves = above.map(
    (from) => `M${from.x} ${start}C${from.x} ${middle} ${x} ${middle} ${x} ${end}`,
  );
  return above.length === 0 ? "" : curves.join("") + (lane ? `v${HEIGHT}` : "v6m-4 -5l4 5l4 -5");
}
