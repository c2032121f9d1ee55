import { html, scale, svg } from "../dom.js";
import { project } from "../pca.js";
import { join, split } from "../words.js";
import { unseenNotes } from "./search.js";

const COLORS = 6;
const LINE = 15;

function checked({ results }) {
  const failed = results.find((result) => result.error);
  if (failed) throw new Error(failed.error.message);
  return results;
}

/** Give each label the nearest place that no earlier label or point has taken. */
function placeLabels(points, width, height) {
  const taken = points.map(({ x, y }) => ({ left: x - 3, right: x + 3, y, half: 3 }));
  for (const point of points) {
    const length = [...point.word].reduce((sum, letter) => sum + (letter > "\u1100" ? 14 : 7.6), 0) * (point.seed ? 1.22 : 1);
    const sides = [point.x + 7, point.x - 7 - length];
    if (point.partner?.x > point.x) sides.reverse(); // away from its arrow
    const places = [0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6].flatMap((lines) =>
      sides.map((left) => ({ left, right: left + length, y: point.y + lines * LINE * 0.6, half: LINE / 2 })),
    );
    const inside = places.filter(({ left, right, y }) => left > 0 && right < width && y > LINE / 2 && y < height - LINE / 2);
    const clashes = (a) => taken.filter((b) => a.left < b.right && b.left < a.right && Math.abs(a.y - b.y) < a.half + b.half).length;
    point.label = inside.reduce((best, place) => (clashes(place) < clashes(best) ? place : best), inside[0] ?? places[0]);
    taken.push(point.label);
  }
}

function arrow(from, to) {
  const short = Math.min(0.4, 7 / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
  const [x2, y2] = [to.x + (from.x - to.x) * short, to.y + (from.y - to.y) * short];
  return svg("line", { class: "arrow", x1: from.x, y1: from.y, x2, y2, "marker-end": "url(#tip)" });
}

function draw(points, pairs, width, height, link) {
  const tip = { id: "tip", viewBox: "0 0 10 10", refX: 8, refY: 5, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const marks = points.map(({ word, x, y, label, seed, color }) =>
    svg(
      "a",
      { href: link({ view: "neighbors", word }), style: { color } },
      svg("circle", { cx: x, cy: y, r: seed ? 4.5 : 3 }),
      svg(
        "text",
        { class: seed ? "label seed" : "label", x: label.left > x ? label.left : label.right, y: label.y + 4.5, "text-anchor": label.left > x ? "start" : "end" },
        word,
      ),
    ),
  );
  const frame = { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Words on a map" };
  return svg("svg", frame, svg("marker", tip, svg("path", { d: "M0 0 10 5 0 10z" })), pairs.map((pair) => arrow(...pair)), marks);
}

export const map = {
  title: "Map",
  about: "Words and their neighbours, flattened onto the plane that spreads them most. Each pair is an arrow.",
  fields: [
    { name: "words", label: "Words", many: true, optional: true },
    { name: "pairs", label: "Pairs", many: true, optional: true },
  ],
  example: ({ groups, pairs }) => ({ words: join(groups), pairs }),
  async render(state, { api, width, link }) {
    const [seeds, ends] = [split(state.words), split(state.pairs)];
    if (ends.length % 2) throw new Error(`“${ends.at(-1)}” has no partner. Write pairs as: man woman, king queen`);
    if (!seeds.length && !ends.length) throw new Error("Type some words, or some pairs.");
    const groups = seeds.length ? checked(await api.post("batch-neighbors", { words: seeds, k: width < 500 ? 3 : 5 })) : [];
    const color = (group) => `var(--series-${group % COLORS})`;
    const wanted = [
      ...ends.map((word) => ({ word, color: "var(--text)" })),
      ...groups.map(({ word }, group) => ({ word, seed: true, color: color(group) })),
      ...groups.flatMap(({ neighbors }, group) => neighbors.map(({ word }) => ({ word, color: color(group) }))),
    ];
    const results = checked(await api.post("vectors", { words: wanted.map(({ word }) => word) }));
    const byWord = new Map();
    results.forEach((result, at) => byWord.has(result.word) || byWord.set(result.word, { ...wanted[at], ...result }));

    const [points, height] = [[...byWord.values()], 440];
    const places = project(points.map(({ vector }) => vector));
    const toX = scale(places.map(([x]) => x), width / 9, (width * 8) / 9);
    const toY = scale(places.map(([, y]) => y), height - 36, 36);
    points.forEach((point, at) => Object.assign(point, { x: toX(places[at][0]), y: toY(places[at][1]) }));
    const pairs = ends.flatMap((_, at) => (at % 2 ? [[at - 1, at].map((end) => byWord.get(results[end].word))] : []));
    for (const [from, to] of pairs) [from.partner, to.partner] = [to, from];
    placeLabels(points, width, height);
    return [draw(points, pairs, width, height, link), ...unseenNotes(points)];
  },
};
