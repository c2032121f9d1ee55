// Examples that a model knows, so that no view opens empty.

import { Api, lookUp } from "./api.js";
import { split } from "./words.js";

const EXAMPLES = [
  {
    analogy: ["man", "king", "woman"],
    groups: ["france", "music", "river"],
    pairs: "man woman, king queen, father mother",
    unseen: "kingdomless",
    texts: ["The band released a new album", "A record of songs by the group"],
  },
  {
    analogy: ["he", "his", "she"],
    groups: ["france", "tax", "navy"],
    pairs: "he she, his her, men women",
    unseen: "presidental",
    texts: ["We will cut taxes for working families", "Tax relief for the middle class"],
  },
  {
    analogy: ["한국", "서울", "일본"],
    groups: ["프랑스", "음악", "축구"],
    pairs: "한국 서울, 일본 도쿄, 중국 베이징",
    unseen: "대한민국스러운",
    texts: ["가수가 새 음반을 발표했다", "밴드의 노래가 앨범으로 나왔다"],
  },
];

export async function commonWords(model) {
  const api = new Api(model);
  const page = await api.get("vocabulary", { limit: 2000 }).catch(() => api.get("vocabulary", { limit: 1 })); // max_batch may be lower
  return page.words.map(({ word }) => word);
}

/** So many of the words, evenly spread. */
export const spread = (words, count) => Array.from({ length: count }, (_, at) => words[Math.floor((words.length * (at + 1)) / (count + 1))]);

/** The first set of examples that is common in the model, or else some of its own words. */
export async function examples(model) {
  const common = await commonWords(model);
  for (const set of EXAMPLES.filter(({ analogy }) => analogy.every((word) => common.includes(word)))) {
    const found = await lookUp(model, [...set.groups, ...split(set.pairs)]);
    if (found.every(({ known }) => known)) return set;
  }
  const [a, b, c] = spread(common, 3);
  return { analogy: [a, b, c], groups: [a, b, c], pairs: "", unseen: a + b, texts: [`${a} ${b}`, `${a} ${c}`] };
}
