// Building elements. Strings always become text nodes, so no word can turn into markup.

function fill(element, { style = {}, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  element.append(...children.flat());
  return element;
}

export const $ = (id) => document.getElementById(id);

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An element that calls `draw` with its width once it is on the page, and again whenever the width changes. */
export function resizing(content, draw) {
  const ruler = html("div"); // it has no height, so drawing does not set the observer off again
  new ResizeObserver(() => ruler.clientWidth && draw(ruler.clientWidth)).observe(ruler);
  return html("div", {}, ruler, content);
}

export const percent = (share) => `${Math.round(Math.max(0, Math.min(1, share)) * 100)}%`;

/** The function that maps the range of `values` onto [from, to]. */
export function scale(values, from, to) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  return (value) => (high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2);
}
