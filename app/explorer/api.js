// The public API, and the curl command for each call. The key stays in this tab: never in a link or a command.

const PATIENCE_SECONDS = 30;
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A header holds bytes, and the server reads the key's as UTF-8. */
const asBytes = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

export const storedKey = () => sessionStorage.getItem("key");

/** Keep a key for this tab, but only once the server has accepted it. */
export async function useKey(typed) {
  const key = asBytes(typed.replace(/\p{Cc}/gu, "").trim());
  await send(address("models"), key);
  sessionStorage.setItem("key", key);
}

export async function servedModels() {
  const { data } = await new Api().get("models");
  if (!data.length) throw passing("The server has no models yet. Train or import one into the folder that it serves.");
  return data.map(({ id }) => id);
}

export const openApiDocument = () => send("openapi.json");

export class Api {
  commands = [];

  constructor(model) {
    this.model = model;
  }

  get(route, parameters = {}) {
    const query = String(new URLSearchParams({ ...parameters, ...(this.model && { model: this.model }) }));
    return this.#call(query ? `${route}?${query}` : route);
  }

  post(route, body) {
    return this.#call(route, JSON.stringify({ ...body, model: this.model }));
  }

  #call(route, body) {
    const [url, key] = [address(route), storedKey()];
    const command = ["curl", quote(url)];
    if (key) command.push('-H "Authorization: Bearer $WORDVANE_API_KEY"');
    if (body) command.push("-H 'Content-Type: application/json' -d", quote(body));
    this.commands.push(command.join(" "));
    return send(url, key, body);
  }
}

/** For each word, the form that the model matched and whether it is known, or else an error. */
export async function lookUp(model, words) {
  return words.length ? (await new Api(model).post("vectors", { words, encoding_format: "base64" })).results : [];
}

const address = (route) => new URL(`v1/${route}`, document.baseURI).href;

/** A failure that may be over by the next try. */
const passing = (message) => Object.assign(new Error(message), { passing: true });

async function send(url, key, body) {
  const headers = { ...(key && { authorization: `Bearer ${key}` }), ...(body && { "content-type": "application/json" }) };
  const signal = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  const response = await fetch(url, { method: body ? "POST" : "GET", headers, body, signal }).catch(() => {
    const cause = signal.aborted ? `did not answer in ${PATIENCE_SECONDS} seconds` : "cannot be reached";
    throw passing(`The server at ${location.host} ${cause}. Check that it is running, and that you are online.`);
  });
  const { ok, status } = response;
  const reply = await response.json().catch(() => null);
  if (ok && reply) return reply;
  if (!reply?.error?.message) {
    throw passing(`The reply (HTTP ${status}) is not Wordvane's. The server may be down, or a proxy may be in the way.`);
  }
  throw Object.assign(new Error(), reply.error, { passing: status === 429 || status >= 500 });
}
