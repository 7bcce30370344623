// Opinion Observer's chart: praise above the axis and faults below, a colour for each subject.

import { h } from "../dom.js";
import { counted, number, percent, share } from "../format.js";

export const letter = (place) => String.fromCharCode(65 + place);

/** A letter as well as a colour, so that nobody has to tell colours apart. */
export const swatch = (place) => h("span.swatch", { class: `s${place}` }, letter(place));

const HEIGHT_PX = 190;

/** `label(topic)` goes under each group, and `link(topic, polarity, place)` is a bar's URL. */
export function opinionChart({ samples, topics }, { asCounts, label, link }) {
  const size = (place) => samples[place].totals.reviews;
  const value = (count, place) => (asCounts ? count : share(count, size(place)));
  const tallest = (polarity) => Math.max(0, ...topics.flatMap((t) => t[polarity].map(value)));
  const scale = HEIGHT_PX / (tallest("positive") + tallest("negative") || 1);

  function bar(t, polarity, place) {
    const [count, differs] = [t[polarity][place], t[`${polarity}_differs`]];
    if (!count) return h("span.bar");
    const isHigher = differs?.higher === place;
    const title =
      `${samples[place].subject.name}, ${t.topic.name}: ${polarity} in ${number(count)} of ` +
      `${counted(size(place), "review")} (${percent(count, size(place))})` +
      (isHigher ? `, significantly more than ${samples[differs.lower].subject.name}` : "");
    const text = asCounts ? compact(count) : percent(count, size(place));
    return h(
      samples[place].too_few ? "a.bar.few" : "a.bar",
      {
        class: `s${place}`,
        href: link(t.topic, polarity, place),
        title,
        "aria-label": title,
        "data-key": `${t.topic.key} ${polarity} ${place}`,
      },
      h("span.value", isHigher && h("span.sure", "✱"), text),
      h("span.fill", { vars: { height: `${scale * value(count, place)}px` } }),
    );
  }

  const half = (t, polarity) =>
    h(".half", { class: polarity }, samples.map((_, place) => bar(t, polarity, place)));
  const letters = () => h(".axis", { "aria-hidden": "true" }, samples.map((_, at) => h("span", letter(at))));
  const group = (t) =>
    h(".group", h(".name", label(t.topic)), half(t, "positive"), letters(), half(t, "negative"));
  return h(".opinions", { vars: { subjects: samples.length } }, topics.map(group));
}

const compact = (count) => count.toLocaleString("en", { notation: "compact" });

/** A horizontal bar, as a part of the whole width. */
export const meter = (part, kind) => h("span.meter", h("span", { class: kind, vars: { part } }));

export const widestShare = (shares) => Math.max(...shares.map((s) => share(s.negative, s.reviews)));

/** Two shares of reviews, one above the other. Each is [label, {negative, reviews}]. */
export function beforeAndAfter(before, after, { kind = "negative", widest }) {
  const row = ([label, s], kind) => [
    h("span.note", label),
    meter(share(share(s.negative, s.reviews), widest), kind),
    h("strong", percent(s.negative, s.reviews)),
    h("span.note", `${number(s.negative)} of ${number(s.reviews)}`),
  ];
  return h(".shift", row(before, "past"), row(after, kind));
}
