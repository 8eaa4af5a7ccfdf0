// All that a view shows is named in its URL: #/VIEW/ID?CHOICES

/** @typedef {{view: string, id: string, query: Words}} Route */

/** @param {Query} query */
export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @returns {Route} */
export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, id = ""] = path.split("/");
  return {
    view: view || "fleet",
    id: decoded(id),
    query: Object.fromEntries(new URLSearchParams(query.join("?"))),
  };
}

/**
 * @param {string} view
 * @param {string} [id]
 * @param {Query} [query]
 */
export function linkTo(view, id = "", query = {}) {
  return `#/${view}${id && `/${encodeURIComponent(id)}`}${queryText(query)}`;
}

/**
 * The present view, with some of its choices changed.
 * @param {Query} changes
 */
export function linkWith(changes) {
  const { view, id, query } = currentRoute();
  return linkTo(view, id, { ...query, ...changes });
}
