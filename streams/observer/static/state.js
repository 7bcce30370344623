// All of a view's state is in its URL, so that any view can be shared, and Back undoes any step.

export const QUOTE_PARAMS = ["subject", "topic", "polarity", "from", "to", "complaints"];
export const NO_QUOTES = Object.fromEntries(QUOTE_PARAMS.map((name) => [`q.${name}`, null]));
export const NO_REVIEW = { "r.product": null, "r.review": null };

export const param = (name) => new URLSearchParams(location.search).get(name) || null;

export const params = (name) => new URLSearchParams(location.search).getAll(name).filter(Boolean);

export const range = () => ({ from: param("from"), to: param("to") });

/** A list repeats its parameter, and null removes it. */
export function url(path, values = {}, base = "") {
  const search = new URLSearchParams(base);
  for (const [name, value] of Object.entries(values)) {
    search.delete(name);
    for (const item of [value].flat()) if (item != null && item !== "") search.append(name, item);
  }
  return search.size ? `${path}?${search}` : path;
}

export const here = (changes) => url(location.pathname, changes, location.search);

/** The URL without the drawer and the review that may lie over the page. */
export const pageUrl = () => here({ ...NO_QUOTES, ...NO_REVIEW });

export function go(target, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", target);
  dispatchEvent(new Event("popstate"));
}

export const set = (changes, options) => go(here(changes), options);

export function quotesUrl(query) {
  return here(Object.fromEntries(QUOTE_PARAMS.map((name) => [`q.${name}`, query[name]])));
}

export const reviewIds = (review) => ({ "r.product": review.product_id, "r.review": review.review_id });
