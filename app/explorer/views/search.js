// The views that end in a ranked list of words.

import { html, percent } from "../dom.js";

export const unseenNotes = (words) =>
  words
    .filter((word) => !word.known)
    .map(({ word }) => html("p", { class: "note" }, `“${word}” is not in the vocabulary, so its vector is built from its n-grams.`));

function ranking(heading, reply, link) {
  const rows = reply.neighbors.map(({ word, score }) =>
    html(
      "li",
      {},
      html("a", { href: link({ view: "neighbors", word }) }, word),
      html("span", { class: "bar", style: { "--share": percent(score) } }),
      html("span", { class: "score" }, score.toFixed(3)),
    ),
  );
  return [html("h2", {}, heading), html("ol", { class: "ranking" }, rows), ...unseenNotes(reply.inputs)];
}

export const neighbors = {
  title: "Neighbours",
  about: "The words that are used most like yours, by cosine similarity.",
  fields: [{ name: "word", label: "Word" }],
  example: ({ groups }) => ({ word: groups[0] }),
  async render({ word }, { api, link }) {
    const reply = await api.get("neighbors", { word, k: 12 });
    return ranking(`Nearest to “${reply.word}”`, reply, link);
  },
};

export const analogy = {
  title: "Analogy",
  about: "Take the step from the first word to the second, starting from the third.",
  fields: [{ name: "a", label: "This word" }, { name: "b", label: "is to this one" }, { name: "c", label: "as this is to…" }],
  example: ({ analogy: [a, b, c] }) => ({ a, b, c }),
  async render({ a, b, c }, { api, link }) {
    return ranking(`${b} − ${a} + ${c}`, await api.get("analogy", { a, b, c, k: 8 }), link);
  },
};

export const ngrams = {
  title: "N-grams",
  about: "FastText builds a vector for any word, even a new or misspelt one, from its pieces.",
  fields: [{ name: "word", label: "Word" }],
  example: ({ unseen }) => ({ word: unseen }),
  async render({ word }, { api, link }) {
    const pieces = (await api.get("ngrams", { word })).ngrams;
    const untrained = pieces.filter(({ trained }) => trained === false).length;
    const chips = pieces.map(({ ngram, trained }) =>
      html("li", trained === false ? { class: "untrained", title: "never seen in training" } : {}, ngram),
    );
    const parts = [
      html("h2", {}, `${pieces.length} n-grams${untrained ? `; the ${untrained} dashed never occurred in training` : ""}`),
      html("ul", { class: "chips" }, chips),
    ];
    try {
      return [...parts, ...ranking("Nearest words", await api.get("neighbors", { word, k: 6 }), link)];
    } catch (error) {
      return [...parts, html("p", { class: "note" }, error.message)];
    }
  },
};
