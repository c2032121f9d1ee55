// What takes the place of an answer that failed: the cause, and a way on.

import { useKey } from "./api.js";
import { html } from "./dom.js";

export const needsKey = (error) => error.code === "invalid_api_key";

export function failure(error, retry) {
  if (needsKey(error)) return keyForm(retry);
  const again = error.passing ? html("button", { class: "quiet", onclick: retry }, "Try again") : [];
  return html("div", { class: "problem" }, html("p", { role: "alert" }, error.message), again);
}

function keyForm(accepted) {
  const input = html("input", { type: "password", autocomplete: "off", required: "" });
  const refusal = html("p", { class: "problem", role: "alert", hidden: "" });
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await useKey(input.value);
      accepted();
    } catch (error) {
      refusal.textContent = needsKey(error) ? whyRefused(input.value.trim()) : error.message;
      refusal.hidden = false;
      input.select();
    }
  }
  requestAnimationFrame(() => input.focus());
  return html("form", { onsubmit }, html("label", {}, "This server needs a key", input), html("button", {}, "Use key"), refusal);
}

function whyRefused(key) {
  const [odd] = key.match(/[^ -~]/u) ?? [];
  if (!odd) return "The server did not accept that key.";
  const code = odd.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return `The server did not accept that key. It holds “${odd}” (U+${code}), which may have crept in when it was copied.`;
}
