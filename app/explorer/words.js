// Lists of words as people type them, and examples that a model knows.

import { Api } from "./api.js";

const EXAMPLES = [
  { analogy: ["man", "king", "woman"], groups: ["france", "music", "river"], pairs: "man woman, king queen, father mother", unseen: "kingdomless" },
  { analogy: ["he", "his", "she"], groups: ["france", "tax", "navy"], pairs: "he she, his her, men women", unseen: "presidental" },
  { analogy: ["한국", "서울", "일본"], groups: ["프랑스", "음악", "축구"], pairs: "한국 서울, 일본 도쿄, 중국 베이징", unseen: "대한민국스러운" },
];

/** Spaces and commas separate words. "new york" in quotes, and 1,000, stay whole. */
export const split = (text) =>
  [...text.matchAll(/"([^"]+)"|(?:[^\s,]|(?<=\d),(?=\d))+/g)].map((match) => match[1] ?? match[0]);

export const join = (words) => words.map((word) => (split(word)[0] === word ? word : `"${word}"`)).join(", ");

/** The set of examples that is commonest in the model, or else some of its own words. */
export async function examples(model) {
  const api = new Api(model);
  const common = (await api.get("vocabulary", { limit: 2000 }).catch(() => api.get("vocabulary", { limit: 1 }))).words.map((entry) => entry.word);
  for (const set of EXAMPLES.filter(({ analogy }) => analogy.every((word) => common.includes(word)))) {
    const { results } = await api.post("vectors", { words: [...set.groups, ...split(set.pairs)], encoding_format: "base64" });
    if (results.every((result) => result.known)) return set;
  }
  const own = [1, 2, 3].map((step) => common[Math.floor((common.length * step) / 4)]);
  return { analogy: own, groups: own, pairs: "", unseen: own[0] + own[1] };
}
