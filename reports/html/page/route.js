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
function amended(changes) {
  const { view, params } = route();
  return address(view, { ...params, ...changes });
}

/** The attributes of a link that changes some parameters, and keeps what is typed until it is followed. */
export function amending(changes) {
  const onclick = ({ currentTarget }) => (currentTarget.href = amended(changes));
  return { href: amended(changes), onclick };
}

/** Keeps what is not in the address with this step of the history, for the way back to it. */
export function keep(facts) {
  history.replaceState({ ...history.state, ...facts }, "");
}

export function go(changes) {
  location.hash = amended(changes);
}

/** Notes a change in the address, with no step in the history and no redraw. */
export function remember(changes) {
  history.replaceState(history.state, "", amended(changes));
}
