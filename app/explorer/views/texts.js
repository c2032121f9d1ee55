import { html, percent } from "../dom.js";
import { review } from "../unseen.js";
import { dot } from "../vectors.js";

function weighted(heading, { words, weights, skipped, error }) {
  if (error) return [html("h2", {}, heading), html("p", { class: "problem", role: "alert" }, error.message)];
  const heaviest = Math.max(...weights);
  const chip = (word, note, attributes) => html("li", attributes, html("span", {}, word), html("small", {}, note));
  const share = (weight) => `${(weight * 100).toFixed(words.length > 20 ? 1 : 0)}%`;
  const chips = [
    ...words.map((word, at) => chip(word, share(weights[at]), { style: { "--share": percent(weights[at] / heaviest) } })),
    ...skipped.map((word) => chip(word, "skipped", { class: "unused" })),
  ];
  return [html("h2", {}, heading), html("ul", { class: "chips weights" }, chips)];
}

function similarity([first, second]) {
  if (first.error || second.error) return [];
  const score = dot(first.vector, second.vector);
  const bar = html("span", { class: "bar", style: { "--share": percent(score) } });
  return [html("h2", {}, "Cosine similarity"), html("p", { class: "similarity" }, html("strong", {}, score.toFixed(3)), bar)];
}

export const texts = {
  title: "Texts",
  about: "How alike two texts are, and how much each word counts in its text's vector.",
  fields: [{ name: "first", label: "First text", kind: "text" }, { name: "second", label: "Second text", kind: "text" }],
  example: ({ texts: [first, second] }) => ({ first, second }),
  async render({ first, second }, context) {
    const { results } = await context.api.post("text-vectors", { texts: [first, second], weights: true });
    const tokens = results.flatMap(({ words = [], skipped = [] }) => [...words, ...skipped]);
    // A text may hold a token that is too long to look up as a word. That is no reason to withhold the answer.
    const { notice } = await review(tokens, context).catch(() => ({ notice: [] }));
    return [...notice, ...similarity(results), ...weighted("Weights in the first text", results[0]), ...weighted("Weights in the second text", results[1])];
  },
};
