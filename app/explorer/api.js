// The public API, and the curl command for each call. The key stays in this tab: never in a link or a command.

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export const rememberKey = (key) => sessionStorage.setItem("key", key);

export class Api {
  commands = [];

  constructor(model) {
    this.model = model ? { model } : {};
  }

  get(route, parameters = {}) {
    const query = String(new URLSearchParams({ ...parameters, ...this.model }));
    return this.#call(query ? `${route}?${query}` : route);
  }

  post(route, body) {
    return this.#call(route, JSON.stringify({ ...body, ...this.model }));
  }

  async #call(route, body) {
    const url = new URL(`v1/${route}`, document.baseURI).href;
    const key = sessionStorage.getItem("key");
    const headers = { ...(key && { authorization: `Bearer ${key}` }), ...(body && { "content-type": "application/json" }) };
    const command = ["curl", quote(url)];
    if (key) command.push('-H "Authorization: Bearer $WORDVANE_API_KEY"');
    if (body) command.push("-H 'Content-Type: application/json' -d", quote(body));
    this.commands.push(command.join(" "));

    const response = await fetch(url, { method: body ? "POST" : "GET", headers, body });
    const reply = await response.json();
    if (!response.ok) throw Object.assign(new Error(reply.error.message), { status: response.status });
    return reply;
  }
}
