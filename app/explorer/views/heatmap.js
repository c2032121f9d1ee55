import { html, percent } from "../dom.js";
import { join, split } from "../words.js";
import { unseenNotes } from "./search.js";

const cell = (score) =>
  html("td", { style: { "--share": percent(score < 0 ? -score / 2 : score ** 1.5), "--tint": score < 0 ? "var(--warm)" : "var(--heat)" } }, score.toFixed(2));

export const heatMap = {
  title: "Compare",
  about: "The cosine similarity of every pair of words.",
  fields: [{ name: "words", label: "Words", many: true }],
  example: ({ pairs, groups }) => ({ words: join([...split(pairs).slice(0, 4), ...groups]) }),
  async render({ words }, { api }) {
    const { rows, matrix } = await api.post("similarity-matrix", { words: split(words) });
    const table = html(
      "table",
      { class: "heat" },
      html("thead", {}, html("tr", {}, html("td"), rows.map(({ word }) => html("th", { scope: "col" }, word)))),
      html("tbody", {}, rows.map(({ word }, row) => html("tr", {}, html("th", { scope: "row" }, word), matrix[row].map(cell)))),
    );
    return [html("div", { class: "scroll", tabindex: 0 }, table), ...unseenNotes(rows)];
  },
};
