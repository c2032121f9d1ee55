// Each word is its own mark, so no label can sit beside the wrong dot.

import { html, resizing, svg } from "../dom.js";
import { arrange, between, byDirection, byDistance } from "../layout.js";
import { review } from "../unseen.js";
import { join, readPairs, readWords } from "../words.js";

const COLORS = 6;
const MOST_WORDS = 120;
const NEIGHBORS = { each: 6, inAll: 30 };
const GAP = { word: 6, paired: 30 }; // pixels round a label; a pair needs room for its arrow

/** A mark for each distinct word, and a function that gives the index of the mark for a word as it was typed. */
async function collect(seeds, ends, api) {
  const k = Math.min(NEIGHBORS.each, Math.floor(NEIGHBORS.inAll / seeds.length));
  const groups = seeds.length && k ? (await api.post("batch-neighbors", { words: seeds, k, exclude: [...seeds, ...ends] })).results : [];
  const color = (group) => `var(--series-${group % COLORS})`;
  const near = groups.flatMap(({ neighbors = [] }, group) => neighbors.map((neighbor) => ({ ...neighbor, kind: "near", color: color(group) })));
  const wanted = [
    ...seeds.map((word, group) => ({ word, kind: "seed", color: color(group) })),
    ...ends.map((word) => ({ word, kind: "end", color: "var(--text)" })),
    ...near.sort((a, b) => b.score - a.score), // a neighbour of two words takes the colour of the nearer
  ];
  const { results } = await api.post("vectors", { words: wanted.map(({ word }) => word) });
  const marks = new Map();
  results.forEach((result, at) => result.error || marks.has(result.word) || marks.set(result.word, { ...wanted[at], ...result }));
  const matched = (typed) => results[wanted.findIndex(({ word }) => word === typed)].word;
  return { marks: [...marks.values()], indexOf: (typed) => [...marks.keys()].indexOf(matched(typed)) };
}

function draw(marks, pairs, link) {
  const flatten = marks.every(({ kind }) => kind === "end") ? byDirection : byDistance;
  const points = flatten(marks.map(({ vector }) => vector));
  const labels = marks.map(({ word, kind, color }) => html("a", { class: kind, href: link({ view: "neighbors", word }), style: { "--color": color } }, word));
  const tip = { id: "tip", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const arrows = svg("g");
  const canvas = html(
    "div",
    { class: "map", role: "group", "aria-label": "Words on a map" },
    svg("svg", {}, svg("marker", tip, svg("path", { d: "M0 0 10 5 0 10z" })), arrows),
    labels,
  );
  const gaps = marks.map((_, at) => (pairs.flat().includes(at) ? GAP.paired : GAP.word));
  return resizing(canvas, (width) => {
    const sizes = labels.map((label) => [label.offsetWidth, label.offsetHeight]);
    const spaced = sizes.map((size, at) => size.map((side) => side + gaps[at]));
    const { boxes, height } = arrange(points, spaced, pairs, width);
    canvas.style.height = `${height}px`;
    labels.forEach((label, at) => Object.assign(label.style, { left: `${boxes[at].cx()}px`, top: `${boxes[at].cy()}px` }));
    const arrow = (pair) => {
      const line = between(...pair.map((at) => ({ box: boxes[at], size: sizes[at] })));
      return svg("line", { class: "arrow", ...line, "marker-end": "url(#tip)", "aria-label": pair.map((at) => marks[at].word).join(" → ") });
    };
    arrows.replaceChildren(...pairs.map(arrow));
  });
}

export const map = {
  title: "Map",
  about: "Your words among their neighbours. Each pair is an arrow; give only pairs to compare their directions.",
  fields: [
    { name: "words", label: "Words", kind: "list", optional: true },
    { name: "pairs", label: "Pairs", kind: "list", optional: true, placeholder: "france paris, italy rome" },
  ],
  example({ groups, pairs }, typed) {
    if (typed.words || typed.pairs) return { words: "", pairs: "" };
    return typed.word ? { words: join([typed.word]), pairs: "" } : { words: join(groups), pairs };
  },
  async render(state, context) {
    const { api, link } = context;
    const [listed, paired] = await Promise.all([readWords(api.model, state.words), readPairs(api.model, state.pairs)]);
    const count = new Set([...listed, ...paired.flat()]).size;
    if (!count) throw new Error("Type some words, or some pairs.");
    if (count > MOST_WORDS) throw new Error(`A map holds up to ${MOST_WORDS} of your words, and these are ${count}.`);
    const { usable, notice } = await review([...listed, ...paired.flat()], context);
    if (!usable.length) return notice;
    const isUsable = (word) => usable.includes(word);
    const { marks, indexOf } = await collect(listed.filter(isUsable), paired.flat().filter(isUsable), api);
    const pairs = paired.filter((pair) => pair.every(isUsable)).map((pair) => pair.map(indexOf));
    return [...notice, draw(marks, pairs.filter(([from, to]) => from !== to), link)];
  },
};
