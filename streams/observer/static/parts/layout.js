import { h, named } from "../dom.js";
import { counted, number, percent, share, stars } from "../format.js";
import { url } from "../state.js";

export const heading = (title, lead, ...tools) =>
  h("header.heading", h("div", h("h1", title), lead && h("p.lead", lead)), h(".tools", tools));

export const section = (title, note, ...content) =>
  h("section", h("h2", title), note && h("p.note", note), content);

export const card = (title, note, ...content) =>
  h("section.card", h("h2", title), note && h("p.note", note), content);

export const empty = (title, text, ...rest) => h(".card.empty", h("h2", title), h("p", text), rest);

export const none = (text) => h("p.none", text);

export const badge = (text, kind) => h("span.badge", { class: kind }, text);

export const tooFew = (status) =>
  h("span.badge.warning", { title: `Under ${status.min_reviews} reviews` }, "too few reviews");

export function subjectLink(subject) {
  const isGroup = subject.kind === "brand" || subject.kind === "category";
  const href = url("/product", { subject: subject.key });
  return [h("a", { href }, named(subject.name)), isGroup && [" ", badge(subject.kind)]];
}

/** A subtopic is shown under its topic's name. */
export const topicLabel = (topic) =>
  named(topic.level === "l4" ? `${topic.path.at(-1)} › ${topic.name}` : topic.name);

/** Reviews, complaints and stars, set against `before` if there is one. */
export function tiles(now, before) {
  const known = before?.reviews > 0 && now.reviews > 0;
  const complaining = (totals) => 100 * share(totals.complaints, totals.reviews);
  const rated = known && now.stars != null && before.stars != null;
  return h(
    ".tiles",
    tile("Reviews", number(now.reviews), before && `${number(before.reviews)} before`),
    tile(
      "Complaints",
      now.reviews ? percent(now.complaints, now.reviews) : "–",
      known ? move(complaining(now) - complaining(before), 1, " points", -1) : counted(now.complaints, "review"),
    ),
    tile("Mean stars", stars(now.stars), rated && move(now.stars - before.stars, 2, "", 1)),
  );
}

const tile = (label, value, note) =>
  h(".card.tile", h("span.label", label), h("strong", value), h("span.note", note));

function move(amount, digits, unit, good) {
  const size = Math.abs(amount).toFixed(digits);
  if (!Number(size)) return "unchanged";
  const kind = amount * good > 0 ? "positive" : "negative";
  return h("span", { class: kind }, `${amount > 0 ? "▲" : "▼"} ${size}${unit}`);
}
