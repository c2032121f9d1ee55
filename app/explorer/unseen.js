// The notice above an answer, for words that the model has not seen.

import { Api, lookUp } from "./api.js";
import { html, percent } from "./dom.js";
import { quoted } from "./words.js";

const EXPLAINED = 3; // further unseen words are only named
const SPELLINGS = 4;

/** The words that have a vector, and a list of elements that is empty if the model knows every word. */
export async function review(words, context) {
  const distinct = [...new Set(words)];
  const found = (await lookUp(context.api.model, distinct)).map((result, at) => ({ ...result, word: distinct[at] }));
  const usable = found.filter(({ error }) => !error).map(({ word }) => word);
  const unseen = found.filter(({ known }) => !known);
  const lines = await Promise.all(unseen.slice(0, EXPLAINED).map((result) => explain(result, context)));
  const others = unseen.slice(EXPLAINED).map(({ word, error }) => `“${word}”${error ? " (no vector)" : ""}`);
  if (others.length) lines.push(html("p", {}, `Also unseen: ${others.join(", ")}.`));
  return { usable, notice: lines.length ? [html("div", { class: "unseen", role: "status" }, lines)] : [] };
}

async function explain({ word, error, spellings }, context) {
  // An error in a batch has no spellings, but the error for one word does.
  spellings ??= (await new Api(context.api.model).get("vector", { word }).catch((refusal) => refusal)).spellings ?? [];
  const offers = spellings.slice(0, SPELLINGS).flatMap((spelling, at) => [
    at ? ", " : "It may be a misspelling of ",
    html("a", { href: context.link(corrected(context, word, spelling.word)) }, spelling.word),
    html("small", {}, ` (${spelling.probability < 0.005 ? "<1%" : percent(spelling.probability)})`),
  ]);
  const ngrams = html("a", { href: context.link({ view: "ngrams", word }) }, "its n-grams");
  const outcome = error
    ? [" The model has no vector for it. "]
    : [" Its vector is a guess from ", ngrams, offers.length ? " and likely spellings. " : "."];
  return html("p", {}, html("strong", {}, `“${word}” is not in the vocabulary.`), outcome, offers, offers.length ? "." : "");
}

/** The view's fields, with a spelling in the place of a word. */
function corrected({ state, fields }, word, spelling) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = (edge) => new RegExp(`(?<!${edge})${literal}(?!${edge})`, "giu");
  const correct = {
    word: (value) => (value === word ? spelling : value),
    list: (value) => value.replace(whole('[^\\s,，、"“”]'), (_, at) => (/["“”]/.test(value[at - 1] ?? "") ? spelling : quoted(spelling))),
    text: (value) => value.replace(whole("[\\p{Cased}\\p{N}]"), () => spelling), // in Korean or Chinese, letters may adjoin a word
  };
  return Object.fromEntries(fields.map(({ name, kind = "word" }) => [name, correct[kind](state[name])]));
}
