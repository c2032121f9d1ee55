// The model menus, the tabs and the form.

import { Completion } from "./completion.js";
import { $, html } from "./dom.js";
import { link, typed } from "./state.js";

/** Fill a menu with the served models. A chosen one that is gone is shown as such, and no other in its place. */
export function listModels(menu, models, chosen) {
  menu.replaceChildren(...models.map((name) => new Option(name, name)));
  if (chosen && !models.includes(chosen)) menu.append(html("option", { value: chosen, disabled: "" }, `${chosen} (not served)`));
  menu.value = chosen;
}

export function showModels({ model, beside = "" }, models) {
  listModels($("model"), models, model);
  listModels($("beside"), models, beside);
  $("beside").prepend(new Option("no other", "", false, !beside));
  $("model").parentElement.hidden = false;
  $("beside").parentElement.hidden = models.length < 2 && !beside;
}

export function showTabs(views, { view: current, model, beside }) {
  for (const [at, [view, { title }]] of Object.entries(views).entries()) {
    const tab = $("views").children[at] ?? $("views").appendChild(html("a", {}, title));
    tab.href = link({ view, model, beside });
    tab.ariaCurrent = view === current ? "page" : null;
  }
  document.title = `${views[current].title} · Wordvane`;
  $("about").textContent = views[current].about;
}

export function showForm({ fields }, state) {
  const form = $("query");
  if (form.dataset.view !== state.view) { // otherwise the inputs stay, and so does the focus
    form.dataset.view = state.view;
    form.replaceChildren(...fields.map(field), html("button", {}, "Show"));
  }
  form.hidden = !fields.length;
  for (const { name } of fields) {
    const value = typed[name] ?? state[name] ?? ""; // the user may have gone on typing while the server answered
    if (form.elements[name].value !== value) form.elements[name].value = value;
  }
}

/** A field holds one word, unless its `kind` is "list" or "text". */
function field({ name, label, kind = "word", optional, placeholder }) {
  const attributes = { name, placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false", required: optional ? undefined : "" };
  const input = kind === "text" ? html("textarea", { ...attributes, rows: 2, onkeydown: submitOnEnter }) : html("input", attributes);
  const list = kind === "text" ? [] : new Completion(input, kind === "list", () => $("model").value).list;
  input.id = `field-${name}`;
  return html("div", { class: `field ${kind}` }, html("label", { for: input.id }, label), input, list);
}

function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

export function copies(button, text) {
  const label = button.textContent;
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
    } catch {
      return prompt(label, text()); // browsers keep the clipboard from plain-HTTP hosts, and users can refuse it
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1200);
  };
}
