// Completion from the model's vocabulary. The list is our own, since refilling a <datalist> breaks an input method's syllable.

import { Api } from "./api.js";
import { html } from "./dom.js";
import { quoted, termAt } from "./words.js";

const OFFERED = 8;

export class Completion {
  #words = [];
  #active = -1;
  #turn = 0; // a slow reply must not fill a list that has moved on or closed

  /** `model` gives the name of the current model. With `many`, the input holds a list, and one term is completed. */
  constructor(input, many, model) {
    Object.assign(this, { input, many, model });
    const keepFocus = (event) => event.preventDefault();
    this.list = html("ul", { id: `${input.name}-completions`, class: "completions", role: "listbox", "aria-label": "Completions", onmousedown: keepFocus });
    input.setAttribute("role", "combobox");
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", this.list.id);
    input.addEventListener("input", () => this.#update());
    input.addEventListener("keydown", (event) => this.#press(event));
    input.addEventListener("blur", () => this.#close());
    input.addEventListener("click", () => this.#close());
    this.#close();
  }

  get #term() {
    const { value, selectionStart } = this.input;
    return this.many ? termAt(value, selectionStart) : { start: 0, end: value.length, prefix: value.trimStart() };
  }

  async #update() {
    const { prefix } = this.#term;
    if (!prefix) return this.#close();
    const turn = ++this.#turn;
    this.#show(this.#words.filter((word) => word.toLowerCase().startsWith(prefix.toLowerCase()))); // until the reply comes
    const page = await new Api(this.model()).get("vocabulary", { prefix, limit: OFFERED }).catch(() => ({ words: [] }));
    if (turn !== this.#turn) return;
    const words = page.words.map(({ word }) => word);
    this.#show(words, words.indexOf(this.#words[this.#active]));
  }

  #press(event) {
    if (event.isComposing) return; // the key belongs to the input method
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && this.#words.length) {
      event.preventDefault();
      const places = this.#words.length + 1; // the last stands for what was typed
      this.#show(this.#words, ((this.#active + 1 + step + places) % places) - 1);
    } else if (event.key === "Enter" && this.#active >= 0) {
      event.preventDefault();
      this.#choose(this.#words[this.#active]);
    } else if (["Enter", "Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) {
      this.#close();
    }
  }

  #choose(word) {
    const { input } = this;
    input.blur(); // ends a syllable that is still being composed
    input.focus();
    const { start, end } = this.#term;
    input.setRangeText(this.many ? quoted(word) : word, start, end, "end");
    input.dispatchEvent(new Event("input", { bubbles: true }));
    this.#close();
    if (input.form.querySelectorAll("input").length === 1 && !this.many) input.form.requestSubmit();
  }

  #close() {
    this.#turn++;
    this.#show([]);
  }

  #show(words, active = -1) {
    [this.#words, this.#active] = [words, active];
    const option = (word, at) =>
      html("li", { id: `${this.list.id}-${at}`, role: "option", "aria-selected": at === active, onclick: () => this.#choose(word) }, word);
    this.list.replaceChildren(...words.map(option));
    this.list.hidden = !words.length;
    this.input.setAttribute("aria-expanded", words.length > 0);
    this.input.setAttribute("aria-activedescendant", this.list.children[active]?.id ?? "");
  }
}
