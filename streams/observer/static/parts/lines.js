// A small chart over time. Its labels are HTML, so they keep their size at any width.

import { h, svg } from "../dom.js";
import { bucket } from "../format.js";

const DOT_FROM_REVIEWS = 5;

/** `values` has null where a period has no reviews. A point on few reviews is drawn hollow. */
export function timeChart(trend, { title, values, format, kind, columns = false, floor = 0, ceiling }) {
  const known = values.filter((value) => value != null);
  const top = Math.max(ceiling ?? 0, ...known) || 1;
  const bottom = Math.min(floor, ...known);
  const height = (value) => (value - bottom) / (top - bottom || 1);
  const when = (at) => bucket(trend.starts[at], trend.unit);
  const point = (value, at) => {
    const reviews = trend.totals[at].reviews;
    const text = `${when(at)}: ${value == null ? "no reviews" : format(value)}`;
    const mark = columns ? "span.column" : reviews < DOT_FROM_REVIEWS ? "span.dot.hollow" : "span.dot";
    const hint = columns || value == null ? text : `${text}, of ${reviews} reviews`;
    return h("span.slot", { title: hint }, value != null && h(mark, { vars: { part: height(value) } }));
  };
  const steps = values.map((value, at) =>
    value == null ? "" : `${values[at - 1] == null ? "M" : "L"}${at + 0.5} ${1 - height(value)}`,
  );
  const box = { viewBox: `0 0 ${values.length} 1`, preserveAspectRatio: "none" };
  const spoken = values.map((v, at) => v != null && `${when(at)} ${format(v)}`).filter(Boolean);
  return h(
    "figure.time",
    { class: kind },
    h("figcaption", title),
    h(".scale", h("span", format(top)), h("span", format(bottom))),
    h(
      ".plot",
      { role: "img", "aria-label": spoken.join(", ") },
      !columns && svg("svg", box, svg("path", { d: steps.join("") })),
      values.map(point),
    ),
    h(".dates", h("span", when(0)), values.length > 1 && h("span", when(values.length - 1))),
  );
}
