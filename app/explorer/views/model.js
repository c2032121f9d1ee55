import { html, resizing, scale, svg } from "../dom.js";

const shown = (value) =>
  Number.isInteger(value) ? value.toLocaleString("en") : typeof value === "object" ? JSON.stringify(value) : String(value);

function facts(heading, values) {
  const entries = Object.entries(values).filter(([, value]) => value !== null);
  const items = entries.map(([name, value]) => html("div", {}, html("dt", {}, name.replaceAll("_", " ")), html("dd", {}, shown(value))));
  return entries.length ? [html("h2", {}, heading), html("dl", {}, items)] : [];
}

function lossCurve(losses, width) {
  const [height, left, right] = [190, 56, width - 10];
  const [toX, toY] = [scale([0, losses.length - 1], left, right), scale(losses, height - 30, 12)];
  const sorted = losses.toSorted((a, b) => a - b);
  const levels = [...new Set([0, 0.5, 1].map((share) => sorted[0] + share * (sorted.at(-1) - sorted[0])))];
  const axes = svg(
    "g",
    { class: "axis" },
    levels.map((loss) => svg("line", { x1: left, x2: right, y1: toY(loss), y2: toY(loss) })),
    levels.map((loss) => svg("text", { x: left - 8, y: toY(loss) + 4, "text-anchor": "end" }, loss.toPrecision(3))),
    svg("text", { x: left, y: height - 6 }, "epoch 1"),
    svg("text", { x: right, y: height - 6, "text-anchor": "end" }, `epoch ${losses.length}`),
  );
  const line = svg("polyline", { points: losses.map((loss, epoch) => `${toX(epoch)},${toY(loss)}`).join(" ") });
  const end = svg("circle", { cx: toX(losses.length - 1), cy: toY(losses.at(-1)), r: 4, style: { color: "var(--accent)" } });
  const label = `Mean loss went from ${losses[0].toPrecision(3)} to ${losses.at(-1).toPrecision(3)}`;
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, axes, line, end);
}

function lossChart(losses) {
  const chart = html("div");
  return [html("h2", {}, "Mean loss"), resizing(chart, (width) => chart.replaceChildren(lossCurve(losses, width)))];
}

export const model = {
  title: "Model",
  about: "How this model was made.",
  fields: [],
  async render(_, { api }) {
    const info = await api.get("info");
    const { algorithm, words, dim, precision, index } = info;
    const search = index.exact ? "exact" : `approximate, recall ${Math.min(...Object.values(index.recall))}`;
    const overview = { algorithm, words, dimensions: dim, precision, size: `${(info.bytes / 1e6).toFixed(1)} MB`, search };
    return [
      ...facts("Overview", { ...overview, unseen_words: info.unseen, text_pooling: info.pooling, ...info.corpus }),
      ...(info.losses.length ? lossChart(info.losses) : []),
      ...facts("Settings", info.settings),
      ...facts("Source", info.source),
    ];
  },
};
