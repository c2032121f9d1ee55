// The views that end in a ranked list of words.

import { html, percent } from "../dom.js";
import { review } from "../unseen.js";
import { split } from "../words.js";

/** The notice for the query's words, and the answers if they all have vectors. */
async function search(words, heading, ask, context) {
  const { usable, notice } = await review(words, context);
  if (!words.every((word) => usable.includes(word))) return { notice, answers: [] };
  const reply = await ask();
  const rows = reply.neighbors.map(({ word, score }) =>
    html(
      "li",
      {},
      html("a", { href: context.link({ view: "neighbors", word }) }, word),
      html("span", { class: "bar", style: { "--share": percent(score) } }),
      html("span", { class: "score" }, score.toFixed(3)),
    ),
  );
  return { notice, answers: [html("h2", {}, heading(reply)), html("ol", { class: "ranking" }, rows)] };
}

const nearest = (word, k, context) =>
  search([word], (reply) => `Nearest to “${reply.word}”`, () => context.api.get("neighbors", { word, k }), context);

/** If two panes each hold a ranking, mark the words that are in both, and give a note that counts them. */
export function markShared(panes) {
  const [ours, theirs] = panes.map((pane) => [...pane.querySelectorAll(".ranking a")]);
  if (!ours.length || !theirs?.length) return [];
  const within = (links, others) => links.filter((link) => others.some((other) => other.text === link.text));
  const shared = within(ours, theirs);
  for (const link of [...shared, ...within(theirs, ours)]) link.replaceChildren(html("mark", {}, link.text));
  return [html("p", { class: "note" }, html("mark", {}, "In both lists"), ` ${shared.length} of ${ours.length} words`)];
}

export const neighbors = {
  title: "Neighbours",
  about: "The words that are used most like yours. A score is a cosine similarity, where 1 means the same.",
  narrow: true,
  fields: [{ name: "word", label: "Word" }],
  example: ({ groups }, { words = "" }) => ({ word: split(words)[0] ?? groups[0] }),
  async render({ word }, context) {
    const { notice, answers } = await nearest(word, 12, context);
    return [...notice, ...answers];
  },
};

export const analogy = {
  title: "Analogy",
  about: "Take the step from the first word to the second, starting from the third.",
  narrow: true,
  fields: [{ name: "a", label: "This word" }, { name: "b", label: "is to this one" }, { name: "c", label: "as this is to…" }],
  example: ({ analogy: [a, b, c] }) => ({ a, b, c }),
  async render({ a, b, c }, context) {
    const ask = () => context.api.get("analogy", { a, b, c, k: 8 });
    const { notice, answers } = await search([a, b, c], () => `${b} − ${a} + ${c}`, ask, context);
    return [...notice, ...answers];
  },
};

export const ngrams = {
  title: "N-grams",
  about: "A model with n-grams builds a vector for any word, even a new or misspelt one, from its pieces.",
  fields: [{ name: "word", label: "Word" }],
  example: ({ unseen }) => ({ word: unseen }),
  async render({ word }, context) {
    const pieces = (await context.api.get("ngrams", { word })).ngrams;
    const untrained = pieces.filter(({ trained }) => trained === false).length;
    const chips = pieces.map(({ ngram, trained }) =>
      html("li", trained === false ? { class: "unused", title: "never seen in training" } : {}, ngram),
    );
    const heading = `${pieces.length} n-grams${untrained ? `; the ${untrained} dashed never occurred in training` : ""}`;
    const { notice, answers } = await nearest(word, 6, context);
    return [...notice, html("h2", {}, heading), html("ul", { class: "chips ngrams" }, chips), ...answers];
  },
};
