// From the address to the page: read the state, ask the view for each model's answer, and show it.

import { Api, servedModels } from "./api.js";
import { copies, showForm, showModels, showTabs } from "./controls.js";
import { $, html } from "./dom.js";
import { examples } from "./examples.js";
import { failure, needsKey } from "./failures.js";
import { link, readAddress, recall, typed, writeAddress } from "./state.js";
import { heatMap } from "./views/heatmap.js";
import { map } from "./views/map.js";
import { model } from "./views/model.js";
import { analogy, markShared, neighbors, ngrams } from "./views/search.js";
import { texts } from "./views/texts.js";

const VIEWS = { neighbors, analogy, compare: heatMap, map, texts, ngrams, model };
let place = {}; // the view, the model, and the model beside it
let latest = 0; // a slow reply must not replace a newer one

async function show() {
  const turn = ++latest;
  const address = readAddress();
  place = { view: Object.hasOwn(VIEWS, address.view) ? address.view : "neighbors", model: address.model || undefined, beside: address.beside };
  const view = VIEWS[place.view];
  const given = recall(view.fields, address);
  showTabs(VIEWS, place);
  if ($("query").dataset.view !== place.view) $("query").hidden = true;
  $("result").ariaBusy = "true";
  try {
    const models = await servedModels();
    const chosen = place.model ?? models[0];
    const missing = view.fields.map(({ name }) => name).filter((name) => !(name in given));
    const shown = [chosen, place.beside].filter(Boolean);
    const served = shown.find((name) => models.includes(name));
    const offered = missing.length && served ? view.example(await examples(served), typed) : {};
    if (turn !== latest) return;
    place.model = chosen;
    const state = { ...place, ...offered, ...given };
    writeAddress(state, missing);
    showTabs(VIEWS, place);
    showModels(place, models);
    showForm(view, state);
    const apis = shown.map((name) => new Api(name));
    const panes = await Promise.all(apis.map((api) => pane(view, state, api, models)));
    if (turn === latest) showOutcome([...panes, ...markShared(panes)], apis.flatMap(({ commands }) => commands));
  } catch (error) {
    if (turn === latest) showOutcome([failure(error, show)], []);
  }
}

/** One model's answer, or the reason that it has none. */
async function pane(view, state, api, models) {
  const heading = state.beside ? html("h2", { class: "model" }, api.model) : [];
  const card = (content) => html("article", { class: view.narrow ? "narrow" : undefined }, heading, content);
  const { model, beside } = state;
  const context = { api, state, fields: view.fields, link: (other) => link({ view: state.view, model, beside, ...other }) };
  try {
    if (!models.includes(api.model)) throw new Error(`This server has no model named “${api.model}”. Choose another above.`);
    return card(await view.render(state, context));
  } catch (error) {
    if (needsKey(error)) throw error;
    return card(failure(error, show));
  }
}

function showOutcome(content, commands) {
  $("result").replaceChildren(...content);
  $("result").ariaBusy = "false";
  $("share").hidden = !commands.length;
  $("curl").textContent = commands.join("\n");
}

function go(next) {
  if (link(next) !== location.hash) return (location.hash = link(next));
  history.replaceState(null, ""); // an example that was submitted is now the user's own
  show();
}

$("model").onchange = ({ target }) => go({ ...place, model: target.value });
$("beside").onchange = ({ target }) => go({ ...place, beside: target.value });
$("query").oninput = ({ target }) => (typed[target.name] = target.value);
$("query").onsubmit = (event) => {
  event.preventDefault();
  go({ ...place, ...Object.fromEntries(new FormData(event.target)) });
};
copies($("copy-curl"), () => $("curl").textContent);
copies($("copy-link"), () => location.href);
addEventListener("hashchange", show);
show();
