// A review's text with its spans marked.

import { h, named } from "../dom.js";
import { capital, day } from "../format.js";
import { subjectLink } from "./layout.js";
import { rating } from "./quote.js";

export const SIGNS = { positive: "+", negative: "−", neutral: "○" };

export const byline = (review) =>
  h("p.note", subjectLink(review.subject), " · ", rating(review.rating), day(review.time));

export const insightName = (i) => named(i.l4 ? `${i.l3} › ${i.l4}` : i.l3);

/**
 * Cuts each field wherever a span starts or ends, and gives `dress` each piece with the spans
 * that cover it. Offsets count code points, and a string's own indexes don't.
 */
export function markedFields(review, spans, dress) {
  return Object.entries(review.fields).map(([field, text]) => {
    const points = Array.from(text);
    const own = spans.filter((span) => span.field === field);
    const edges = new Set([0, points.length, ...own.flatMap((span) => [span.start, span.end])]);
    const cuts = [...edges].sort((a, b) => a - b);
    const pieces = cuts.slice(1).map((end, at) => {
      const covering = own.filter((span) => span.start <= cuts[at] && end <= span.end);
      const words = points.slice(cuts[at], end).join("");
      return covering.length ? dress(words, covering, cuts[at]) : words;
    });
    const label = (field === "pros" || field === "cons") && h("span.label", capital(field));
    return [label, h("p.field", { class: field, dir: "auto" }, pieces)];
  });
}

export const spansOf = (insights) =>
  insights.flatMap((insight) => insight.verbatims.map((span) => ({ ...span, insight })));

/** Of the insights that share some words, `chosen` is the one that they are shown for. */
export function marked(words, covering, chosen) {
  const insights = covering.map((span) => span.insight).filter(Boolean);
  if (!insights.length) return words;
  const shown = insights.find((insight) => chosen(insight)) ?? insights[0];
  const title = insights.map((i) => `${SIGNS[i.polarity]} ${i.l3}`).join(", ");
  return h(chosen(shown) ? "mark.chosen" : "mark", { class: shown.polarity, title }, words);
}
