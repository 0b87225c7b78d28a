// The page's state lives in the address, as `#view?name=value`, so links and the back button work.

export function route() {
  const [view, query] = location.hash.slice(1).split("?");
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** The address of a view. The choices of metric and scope carry over. */
export function address(view, params = {}) {
  const { metric, mine } = route().params;
  const entries = Object.entries({ metric, mine, ...params });
  const query = new URLSearchParams(entries.filter(([, value]) => (value ?? "") !== ""));
  return `#${view}${query.size ? "?" : ""}${query}`;
}

/** The current address with some parameters changed; undefined removes one. */
export function amended(changes) {
  const { view, params } = route();
  return address(view, { ...params, ...changes });
}

export function go(changes) {
  location.hash = amended(changes);
}

/** Notes a change in the address, with no step in the history and no redraw. */
export function remember(changes) {
  history.replaceState(history.state, "", amended(changes));
}
