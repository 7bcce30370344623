import { apiUrl, get } from "../api.js";
import { h, named } from "../dom.js";
import { counted, number, stars } from "../format.js";
import { opinionChart, swatch } from "../parts/bars.js";
import { exportMenu, rangeControl, segmented, select } from "../parts/controls.js";
import { badge, empty, heading, none, subjectLink, tooFew } from "../parts/layout.js";
import { subjectPicker } from "../parts/picker.js";
import { here, param, params, quotesUrl, range, set } from "../state.js";

const MAX_SUBJECTS = 8;
const FIRST_TOPICS = 24;
const ALL_TOPICS = 1000;
const LEVELS = ["l1", "l2", "l3"];
const SORTS = {
  mentions: "Most mentioned",
  difference: "Largest difference",
  negative: "Most faulted",
  positive: "Most praised",
  name: "By name",
};

export async function comparePage(status) {
  const keys = params("subject");
  const add = (key) => set({ subject: [...keys, key] });
  const adder = keys.length < MAX_SUBJECTS && subjectPicker("Add a product, brand or category", add, keys);
  if (!keys.length) {
    return [heading("Compare", "Set products, brands or categories side by side."), h(".samples", adder), await starters()];
  }
  const view = { level: param("level") ?? "l3", under: params("under"), sort: param("sort") ?? "mentions" };
  const query = { subject: keys, ...view, ...range() };
  const asCounts = param("scale") === "counts";
  const limit = param("all") ? ALL_TOPICS : FIRST_TOPICS;
  const comparison = await get("compare", { ...query, limit });
  const { samples, topics, omitted } = comparison;
  const link = (topic, polarity, place) =>
    quotesUrl({ subject: keys[place], topic: topic.key, polarity, ...range() });
  return [
    heading(
      "Compare",
      null,
      rangeControl(status),
      exportMenu({
        "Table (CSV)": apiUrl("compare.csv", { ...query, limit: 5000 }),
        "Report (HTML)": apiUrl("report.html", { ...query, counts: asCounts }),
      }),
    ),
    h(".samples", samples.map((s, place) => sampleChip(s, place, keys, status)), adder),
    h(
      "section.card",
      h(
        ".tools.spread",
        trail(view),
        h(
          ".tools",
          segmented("Level", "level", { l1: "L1", l2: "L2", l3: "L3" }, view.level, { under: null }),
          segmented("Scale", "scale", { shares: "% of reviews", counts: "Counts" }, asCounts ? "counts" : "shares"),
          select("Sort", Object.entries(SORTS), view.sort, (sort) => set({ sort })),
        ),
      ),
      legend(samples, asCounts, status),
      topics.length ? opinionChart(comparison, { asCounts, label, link }) : none("No review mentions a topic here."),
      omitted > 0 && limit < ALL_TOPICS &&
        h("a.more", { href: here({ all: 1 }) }, `Show ${counted(omitted, "more topic")}`),
    ),
  ];
}

function sampleChip({ subject, totals, too_few }, place, keys, status) {
  const without = here({ subject: keys.filter((_, at) => at !== place) });
  const rated = totals.stars != null && ` · ★ ${stars(totals.stars)}`;
  return h(
    ".chip.sample",
    swatch(place),
    h("div", h("div", subjectLink(subject)), h("small", counted(totals.reviews, "review"), rated, " ", too_few && tooFew(status))),
    h("a.close", { href: without, "aria-label": `Remove ${subject.name}` }, "×"),
  );
}

function legend(samples, asCounts, status) {
  const unit = asCounts ? "The number of reviews" : "The share of reviews";
  return h(
    "p.note.legend",
    h("span", `${unit}: praise above the axis, faults below. A bar opens its quotes.`),
    samples.length > 1 && h("span", h("span.sure", "✱"), " significantly higher than another"),
    samples.some((s) => s.too_few) &&
      h("span", h("span.hatch"), ` too few reviews to test: under ${number(status.min_reviews)}`),
  );
}

/** A topic's name leads down to the topics under it. */
function label(topic) {
  const below = LEVELS[LEVELS.indexOf(topic.level) + 1];
  const title = [...topic.path, topic.name].join(" › ");
  if (!below) {
    return h("span", { title }, named(topic.name), topic.is_new && [" ", badge("new")]);
  }
  const href = here({ level: below, under: [...topic.path, topic.name] });
  return h("a", { href, title }, named(topic.name), "\u00a0›");
}

function trail({ under }) {
  const step = (name, at) => {
    const href = here({ level: LEVELS[at], under: under.slice(0, at) });
    return at < under.length ? [h("a", { href }, named(name)), " › "] : named(name);
  };
  return h("h2.trail", ["All topics", ...under].map(step));
}

/** The most reviewed products of the largest categories, and the largest brands. */
async function starters() {
  const top = (kind, within, limit = 3) => get("subjects", { kind, within, limit });
  const categories = (await top("category")).filter((match) => match.products > 1);
  const sets = await Promise.all([
    ...categories.map(async ({ subject }) => [subject.name, await top("product", subject.key)]),
    top("product").then((found) => ["most reviewed", found]),
    top("brand").then((found) => ["brands", found]),
  ]);
  const starter = ([name, matches]) => {
    const href = here({ subject: matches.map((match) => match.subject.key) });
    const names = matches.map((match, place) => h("span", swatch(place), named(match.subject.name)));
    return h("a.card.starter", { href }, h("span.label", named(name)), names);
  };
  const useful = sets.filter(([, matches]) => matches.length > 1);
  if (!useful.length) return empty("Pick a product", "Search above. There is only one so far.");
  return h("section", h("h2", "Or start from"), h(".cards", useful.map(starter)));
}
