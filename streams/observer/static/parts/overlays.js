// The drawer of quotes and the sheet of one review, which can lie over any page.

import { apiUrl, get } from "../api.js";
import { fill, h, named } from "../dom.js";
import { capital, counted, day, percent } from "../format.js";
import { NO_QUOTES, NO_REVIEW, QUOTE_PARAMS, param, set, url } from "../state.js";
import { badge, none, topicLabel } from "./layout.js";
import { quote } from "./quote.js";
import { SIGNS, byline, insightName, marked, markedFields, spansOf } from "./review.js";

const showQuotes = overlay("#quotes", NO_QUOTES, quotesOf);
const showReview = overlay("#review", NO_REVIEW, reviewOf);

export async function showOverlays() {
  const query = Object.fromEntries(QUOTE_PARAMS.map((name) => [name, param(`q.${name}`)]));
  const ids = { product_id: param("r.product"), review_id: param("r.review") };
  await showQuotes(query.subject && query);
  await showReview(ids.review_id && ids);
}

/** Returns a function that shows the content for a query, or closes the dialog for none. */
function overlay(selector, closed, contentOf) {
  const dialog = document.querySelector(selector);
  const close = () => set(closed);
  let shown = null;
  let opener;
  dialog.addEventListener("close", () => shown && !dialog.open && close());
  dialog.addEventListener("click", (event) => event.target === dialog && close());
  return async (query) => {
    const wanted = query ? JSON.stringify(query) : null;
    if (wanted === shown) return;
    shown = wanted;
    if (!query) {
      dialog.close();
      // The page may have been drawn anew, and the browser's own way back is then lost.
      return document.querySelector(`main [data-key="${CSS.escape(opener)}"]`)?.focus();
    }
    opener = document.activeElement.dataset.key;
    const content = await contentOf(query).catch((error) => none(`${capital(error.message)}.`));
    if (shown !== wanted) return;
    const button = h("button.close", { "aria-label": "Close", onclick: close }, "×");
    fill(dialog, h(".inside", button, content));
    if (!dialog.open) dialog.showModal();
  };
}

async function quotesOf(query) {
  const { subject, topic, total, quotes } = await get("quotes", query);
  const options = { polarity: query.polarity ?? "negative", withProduct: subject.kind !== "product" };
  const list = h(".quotes");
  const more = h("button.button", {
    onclick: async () => add((await get("quotes", { ...query, offset: list.children.length })).quotes)[0]?.focus(),
  }, "Show more");
  function add(page) {
    const added = page.map((q) => quote(q, options));
    list.append(...added);
    more.hidden = !page.length || list.children.length >= total;
    return added;
  }
  add(quotes);
  const dates = [query.from && ` from ${day(query.from)}`, query.to && ` to ${day(query.to)}`];
  const title = topic ? topicLabel(topic) : query.complaints ? "Complaints" : "Reviews";
  return [
    h("h2", title, " ", query.polarity && badge(query.polarity, query.polarity)),
    h("p.note", named(subject.name), ` · ${counted(total, "review")}`, dates),
    total ? list : none("No review says so."),
    h(".tools", more, total > 0 && h("a.button", { href: apiUrl("quotes.csv", query), download: true }, "Export CSV")),
  ];
}

async function reviewOf(ids) {
  const review = await get("review", ids);
  const isAskedFor = (i) =>
    [`l1:${i.l1}`, `l2:${i.l1}>${i.l2}`, `l3:${i.l3}`, `new:${i.l3}`, `l4:${i.l3}>${i.l4}`].includes(
      param("q.topic"),
    ) && (param("q.polarity") ?? i.polarity) === i.polarity;
  const dress = (words, covering) => {
    const piece = marked(words, covering, isAskedFor);
    return covering.some((span) => !span.insight) ? h("span.suggestion", { title: "A suggestion" }, piece) : piece;
  };
  const insight = (i) => {
    const certainty = !review.corrected && h("small", percent(i.confidence));
    return h("li.badge", { class: i.polarity }, `${SIGNS[i.polarity]} `, insightName(i), " ", certainty);
  };
  const text = markedFields(review, [...spansOf(review.insights), ...review.suggestions], dress);
  const edit = url("/correct", { product: review.product_id, review: review.review_id });
  return [
    byline(review),
    h(".review", text.length ? text : none("No text was kept.")),
    review.unsupported_language && none("The model doesn't read this language."),
    h(
      "ul.badges",
      review.insights.map(insight),
      review.complaint && h("li.badge", "complaint"),
      review.suggestions.length > 0 && h("li.badge", h("span.suggestion", "suggestion")),
    ),
    h(
      ".tools.spread",
      h("small.note", named(review.review_id), review.corrected ? " · checked by an analyst" : ` · ${review.model}`),
      h("a.button", { href: edit }, "Correct"),
    ),
  ];
}
