// The page's state is the URL's fragment, so every view is a link, and the server never sees it.

/** What the user has typed or followed a link to, by field. It outlasts a change of view or model; examples do not. */
export const typed = {};

export function link({ beside, ...state }) {
  const entries = Object.entries({ ...state, beside: beside || undefined });
  return `#${new URLSearchParams(entries.filter(([, value]) => value !== undefined))}`;
}

export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The values for a view's fields: those in the address, or else those typed earlier. */
export function recall(fields, address) {
  const values = {};
  for (const { name, optional } of fields) {
    const value = address[name] ?? typed[name];
    if (value === undefined || !(value || optional)) {
      delete typed[name];
      continue;
    }
    values[name] = value.trim() || value;
    if (history.state?.examples.includes(name)) delete typed[name];
    else typed[name] = value;
  }
  return values;
}

/** Complete the address, and note which of its fields hold examples. */
export function writeAddress(state, examples) {
  history.replaceState({ examples: [...new Set([...(history.state?.examples ?? []), ...examples])] }, "", link(state));
}
