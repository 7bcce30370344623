import { h, named } from "../dom.js";
import { counted, day } from "../format.js";
import { here, quotesUrl, reviewIds } from "../state.js";
import { badge, topicLabel } from "./layout.js";

export const rating = (value) => value != null && [h("span.stars", `★ ${value}`), " · "];

/** A link to its review. `brief` leaves out the words around it. */
export function quote(q, { polarity, withProduct = true, brief = false } = {}) {
  const marked = h("mark", { class: polarity }, q.text);
  const words = brief ? ["“", q.text, "”"] : [q.before, marked, q.after];
  const about = [rating(q.rating), day(q.time), withProduct && [" · ", named(q.product_name)]];
  return h(
    "a.quote",
    { href: here(reviewIds(q)), class: brief && "brief", "data-key": `quote ${q.review_id}` },
    q.text ? h("span.words", { dir: "auto" }, words) : h("span.words.none", "No text was kept"),
    !brief && h("small", about),
  );
}

export const quotes = (list, options) => h(".quotes", list.map((q) => quote(q, options)));

export function allQuotes(count, query) {
  const href = quotesUrl(query);
  const key = `${query.subject} ${query.topic} ${query.polarity}`;
  return h("a.more", { href, "data-key": key }, `See ${counted(count, "review")} →`);
}

/** `query` has the subject and the days. */
export function emergingCard(e, query) {
  const kind = e.topic.level === "l4" ? "subtopic" : e.topic.is_new && "new topic";
  const earlier = e.earlier ? `${counted(e.earlier, "review")} in all the time before` : "never before";
  return h(
    "article.card.finding",
    h("header", h("h3", topicLabel(e.topic)), h("span", kind && badge(kind), " ", badge(e.polarity, e.polarity))),
    h("p.note", `${counted(e.reviews, "review")}; ${earlier}`),
    quotes(e.quotes, { polarity: e.polarity, withProduct: !query.subject.startsWith("product:") }),
    allQuotes(e.reviews, { ...query, topic: e.topic.key, polarity: e.polarity }),
  );
}
