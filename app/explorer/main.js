// The page's state is the URL's fragment, so every view is a link, and the server never sees it.

import { Api, rememberKey } from "./api.js";
import { html } from "./dom.js";
import { heatMap } from "./views/heatmap.js";
import { map } from "./views/map.js";
import { model } from "./views/model.js";
import { analogy, neighbors, ngrams } from "./views/search.js";
import { examples } from "./words.js";

const VIEWS = { neighbors, analogy, compare: heatMap, map, ngrams, model };
const $ = (id) => document.getElementById(id);
const link = (state) => `#${new URLSearchParams(state)}`;
let state = {};
let latest = 0; // a slow reply must not replace a newer one

async function show() {
  const turn = ++latest;
  const { view: asked, ...given } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const name = Object.hasOwn(VIEWS, asked) ? asked : "neighbors";
  const view = VIEWS[name];
  let api, content = [], failure;
  $("result").ariaBusy = "true";
  try {
    const models = (await new Api().get("models")).data.map(({ id }) => id);
    const chosen = given.model ?? models[0];
    const complete = view.fields.every((field) => field.name in given);
    const defaults = complete || !models.includes(chosen) ? {} : view.example(await examples(chosen));
    if (turn !== latest) return;
    state = { view: name, model: chosen, ...defaults, ...given };
    history.replaceState(null, "", link(state));
    showControls(view, models);
    api = new Api(chosen);
    const width = Math.min($("result").clientWidth, 900) - 42;
    content = await view.render(state, { api, width, link: (other) => link({ model: chosen, ...other }) });
  } catch (error) {
    failure = error;
  }
  if (turn === latest) showOutcome(content, api?.commands ?? [], failure);
}

function showControls(view, models) {
  document.title = `${view.title} · Wordvane`;
  $("model").replaceChildren(...models.map((name) => new Option(name, name, false, name === state.model)));
  for (const tab of $("views").children) {
    tab.href = link({ view: tab.dataset.view, model: state.model });
    tab.ariaCurrent = tab.dataset.view === state.view ? "page" : null;
  }
  $("about").textContent = view.about;
  const form = $("query");
  if (form.dataset.view !== state.view) { // otherwise the inputs stay, and so does the focus
    form.dataset.view = state.view;
    form.hidden = !view.fields.length;
    form.replaceChildren(...view.fields.map(field), html("button", {}, "Show"));
  }
  for (const { name } of view.fields) form.elements[name].value = state[name] ?? "";
}

function field({ name, label, many, optional }) {
  const typing = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = html("input", { name, ...typing, list: many ? undefined : "completions", required: optional ? undefined : "" });
  return html("label", { class: many ? "wide" : undefined }, label, input);
}

function showOutcome(content, commands, failure) {
  const locked = failure?.status === 401;
  $("key").hidden = !locked;
  if (locked) $("key").elements.key.focus();
  $("problem").hidden = !failure || (locked && !sessionStorage.getItem("key"));
  $("problem").textContent = locked ? "The server did not accept that key." : (failure?.message ?? "");
  $("result").replaceChildren(...content);
  $("result").ariaBusy = "false";
  $("share").hidden = !commands.length;
  $("curl").textContent = commands.join("\n");
}

async function complete({ target }) {
  const prefix = target.value;
  if (!target.list || !prefix) return;
  const page = await new Api(state.model).get("vocabulary", { prefix, limit: 8 }).catch(() => null);
  if (page && target.value === prefix) $("completions").replaceChildren(...page.words.map(({ word }) => new Option("", word)));
}

function go(next) {
  if (link(next) === location.hash) show();
  else location.hash = link(next);
}

function copies(button, text) {
  const label = button.textContent;
  button.onclick = async () => {
    if (!navigator.clipboard) return prompt(label, text()); // browsers keep it from plain-HTTP hosts
    await navigator.clipboard.writeText(text());
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1200);
  };
}

$("views").append(...Object.entries(VIEWS).map(([view, { title }]) => html("a", { "data-view": view, href: link({ view }) }, title)));
$("model").onchange = ({ target }) => go({ view: state.view, model: target.value });
$("query").oninput = complete;
$("query").onsubmit = (event) => {
  event.preventDefault();
  const typed = [...new FormData(event.target)].map(([name, value]) => [name, value.trim() || value]);
  go({ ...state, ...Object.fromEntries(typed) });
};
$("key").onsubmit = (event) => {
  event.preventDefault();
  rememberKey(event.target.elements.key.value.trim());
  show();
};
copies($("copy-curl"), () => $("curl").textContent);
copies($("copy-link"), () => location.href);
addEventListener("hashchange", show);
show();
