import { html, percent } from "../dom.js";
import { review } from "../unseen.js";
import { join, readWords, split } from "../words.js";

const ROOMY = 8; // with more words than this, the cells are small and the column labels stand upright

function cell(score, pair, dense) {
  const style = { "--share": percent(score < 0 ? -score / 2 : score ** 1.5), "--tint": score < 0 ? "var(--warm)" : "var(--heat)" };
  const shown = score.toFixed(2).replace("-0.00", "0.00");
  return html("td", { style, title: `${pair}: ${shown}` }, dense ? shown.replace("0.", ".").replace("1.00", "1") : shown);
}

export const heatMap = {
  title: "Compare",
  about: "The cosine similarity of every pair of words.",
  fields: [{ name: "words", label: "Words", kind: "list" }],
  example: ({ pairs, groups }, { word }) => ({ words: join([...new Set([word || [], split(pairs).slice(0, 4), groups].flat())]) }),
  async render(state, context) {
    const listed = await readWords(context.api.model, state.words);
    if (!listed.length) throw new Error("Type some words.");
    const { usable, notice } = await review(listed, context);
    if (!usable.length) return notice;
    const { rows, matrix } = await context.api.post("similarity-matrix", { words: usable });
    const words = rows.map(({ word }) => word);
    const dense = words.length > ROOMY;
    const label = (word, scope) => html("th", { scope, title: word }, html("span", {}, word));
    const line = (word, row) => html("tr", {}, label(word, "row"), matrix[row].map((score, at) => cell(score, `${word}, ${words[at]}`, dense)));
    const table = html(
      "table",
      { class: dense ? "heat dense" : "heat" },
      html("thead", {}, html("tr", {}, html("td"), words.map((word) => label(word, "col")))),
      html("tbody", {}, words.map(line)),
    );
    return [...notice, html("div", { class: "scroll", tabindex: 0 }, table)];
  },
};
