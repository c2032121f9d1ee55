// Lists of words and of pairs, as people type them.

import { lookUp } from "./api.js";

// A phrase in straight or curly quotes; a word, which may be a number such as 1,000; or a comma.
const TERM = /["“”]([^"“”]+)["“”]|((?:[^\s,，、]|(?<=\d),(?=\d{3}\b))+)|[,，、]/g;
const LONGEST_PHRASE = 4; // in words

/** The terms between each comma and the next. */
function commaGroups(text) {
  const groups = [[]];
  for (const [, phrase, word] of text.matchAll(TERM)) {
    if (phrase ?? word) groups.at(-1).push(phrase ?? word);
    else groups.push([]);
  }
  return groups.filter((terms) => terms.length);
}

export const split = (text) => commaGroups(text).flat();

export const quoted = (word) => (split(word)[0] === word ? word : `"${word}"`);

export const join = (words) => words.map(quoted).join(", ");

/** Where the term under the caret starts and ends, and the part of it that has been typed. */
export function termAt(text, caret) {
  const reaches = (match) => match.index < caret && caret <= match.index + match[0].length;
  const match = [...text.matchAll(TERM)].find(reaches);
  if (!match?.[2]) return { start: caret, end: caret, prefix: "" };
  return { start: match.index, end: match.index + match[0].length, prefix: text.slice(match.index, caret).replace(/^["“”]/, "") };
}

/** A test of whether a run of terms is one entry of the model, as "new york" may be. */
async function oneEntry(model, runs) {
  const phrases = runs.filter(({ length }) => length > 1 && length <= LONGEST_PHRASE).map((run) => run.join(" "));
  const found = await lookUp(model, phrases);
  const known = new Set(phrases.filter((_, at) => found[at].known && /[ _]/.test(found[at].word)));
  return (run) => run.length === 1 || known.has(run.join(" "));
}

/** Spaces and commas separate words, but a phrase that the model knows may stand between commas without quotes. */
export async function readWords(model, text) {
  const groups = commaGroups(text);
  const isOne = await oneEntry(model, groups);
  return [...new Set(groups.flatMap((terms) => (isOne(terms) ? terms.join(" ") : terms)))];
}

/** Commas separate pairs. A pair of more than two words is cut where that leaves two entries of the model. */
export async function readPairs(model, text) {
  const cuts = (terms) => terms.slice(1).map((_, at) => [terms.slice(0, at + 1), terms.slice(at + 1)]);
  const groups = commaGroups(text);
  const isOne = await oneEntry(model, groups.flatMap(cuts).flat());
  return groups.map((terms) => {
    const fitting = cuts(terms).filter((sides) => sides.every(isOne));
    if (fitting.length === 1) return fitting[0].map((side) => side.join(" "));
    const fault = terms.length === 1 ? "has no partner" : `is ${terms.length} words, and a pair is two`;
    throw new Error(`“${terms.join(" ")}” ${fault}. Put commas between pairs and quotes round a phrase: france paris, "new york" albany`);
  });
}
