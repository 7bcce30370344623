import { apiUrl, get } from "../api.js";
import { h, named } from "../dom.js";
import { counted, day, days, number, percent, share, stars } from "../format.js";
import { meter } from "../parts/bars.js";
import { exportMenu, rangeControl, select } from "../parts/controls.js";
import { badge, card, empty, heading, none, section, tiles, tooFew, topicLabel } from "../parts/layout.js";
import { timeChart } from "../parts/lines.js";
import { subjectPicker } from "../parts/picker.js";
import { allQuotes, emergingCard, quote, quotes } from "../parts/quote.js";
import { here, param, quotesUrl, range, set, url } from "../state.js";

export async function productPage(status) {
  const chooser = subjectPicker("Product, brand or category", (subject) => set({ subject, trend: null }));
  if (!param("subject")) return [heading("Product", "Choose a product, brand or category.", chooser), await directory()];
  const query = { subject: param("subject"), ...range() };
  const [p, asked] = await Promise.all([get("product", { ...query, trend: param("trend") }), get("suggestions", query)]);
  const withProduct = p.subject.kind !== "product";
  const top = heading(
    named(p.subject.name),
    lead(p, status),
    chooser,
    rangeControl(status),
    h("a.button", { href: url("/compare", query) }, "Compare"),
    exportMenu({
      "Findings (CSV)": apiUrl("product.csv", query),
      "Suggestions (CSV)": apiUrl("suggestions.csv", { ...query, limit: 500 }),
      "Report (HTML)": apiUrl("report.html", query),
    }),
  );
  if (!p.totals.reviews) return [top, empty("No reviews in these dates", "Try a longer range.")];
  const widest = Math.max(p.strengths[0]?.positive ?? 0, p.weaknesses[0]?.negative ?? 0);
  const opinions = (list, polarity) =>
    list.length ? h("ol.ranking", list.map((o) => opinion(o, polarity, widest, p, query))) : none("None found.");
  return [
    top,
    tiles(p.totals),
    h(
      ".columns",
      card("Strengths", "The share of reviews that praise each topic.", opinions(p.strengths, "positive")),
      card("Weaknesses", "The share of reviews that fault each topic.", opinions(p.weaknesses, "negative")),
    ),
    trends(p),
    h(
      ".columns",
      card("What each problem costs", "How much higher the mean rating is without the reviews that fault it.", costs(p, query)),
      card("Suggestions", rankedNote(asked), suggestions(asked, withProduct)),
    ),
    card(
      "Complaints",
      "The newest.",
      p.complaints.length ? quotes(p.complaints, { polarity: "negative", withProduct }) : none("None found."),
      p.complaints.length > 0 && allQuotes(p.totals.complaints, { ...query, complaints: true }),
    ),
    section(
      "Emerging topics",
      `Mentioned since ${day(p.emerging_since)}, and seldom or never before.`,
      p.emerging.length
        ? h(".cards", p.emerging.map((e) => emergingCard(e, { ...query, from: [p.emerging_since, p.first_day].sort()[1] })))
        : none("None found."),
    ),
  ];
}

function lead({ subject, first_day, last_day, too_few }, status) {
  const group = (kind) =>
    subject[kind] && [h("a", { href: here({ subject: `${kind}:${subject[kind]}`, trend: null }) }, named(subject[kind])), " · "];
  const kind = ["brand", "category"].includes(subject.kind) && [badge(subject.kind), " "];
  return [kind, group("brand"), group("category"), first_day && days(first_day, last_day), " ", too_few && tooFew(status)];
}

/** A row of a ranking, which opens its quotes. */
function ranked(topic, polarity, query, part, value, note) {
  const href = quotesUrl({ ...query, topic: topic.key, polarity });
  const key = `${topic.key} ${polarity} ${value}`;
  return h("a.rank", { href, "data-key": key }, topicLabel(topic), meter(part, polarity), h("strong", value), h("small", note));
}

function opinion(o, polarity, widest, { totals }, query) {
  const count = o[polarity];
  const row = ranked(o.topic, polarity, query, count / widest, percent(count, totals.reviews), number(count));
  return h("li", row, o.quotes.map((q) => quote(q, { brief: true })));
}

function costs({ star_costs: list, totals }, query) {
  if (!list.length) return none(totals.stars == null ? "These reviews have no ratings." : "Too few rated reviews to tell.");
  const row = (c) =>
    h(
      "li",
      ranked(c.topic, "negative", query, c.cost / list[0].cost, `−${c.cost.toFixed(c.cost < 0.01 ? 3 : 2)}`, "★"),
      h("small.note", `${counted(c.reviews, "review")} give ${stars(c.stars_with)}, and the rest ${stars(c.stars_without)}`),
    );
  return h("ol.ranking", list.map(row));
}

function rankedNote({ total, ranked }) {
  const newest = ranked < total ? `the newest ${number(ranked)} of ` : "";
  return `Like requests together, from ${newest}${counted(total, "review")} that have one.`;
}

function suggestions({ groups }, withProduct) {
  const group = (g) =>
    h(
      "details.request",
      h(
        "summary",
        h("strong.count", { title: counted(g.reviews, "review") }, g.reviews),
        h("span", named(g.text ?? "No text was kept"), " ", g.topic && badge(g.topic), " ", g.addressee === "buyers" && badge("to buyers")),
      ),
      quotes(g.quotes, { withProduct }),
    );
  return groups.length ? groups.map(group) : none("None found.");
}

function trends({ trend, strengths, weaknesses, totals }) {
  const shares = (counts) => counts.map((n, at) => (trend.totals[at].reviews ? share(n, trend.totals[at].reviews) : null));
  const column = (name) => trend.totals.map((t) => t[name]);
  const ceiling = Math.max(0, ...trend.series.flatMap((s) => shares(s.reviews)));
  const series = (s) => {
    const title = [topicLabel(s.topic), s.polarity === "positive" ? " praised" : " faulted"];
    return timeChart(trend, { title, values: shares(s.reviews), format: percent, kind: s.polarity, ceiling });
  };
  const topics = new Map([...weaknesses, ...strengths, ...trend.series].map(({ topic }) => [topic.key, topic.name]));
  const chooser = select("Topic", [["", "The most faulted topics"], ...topics], param("trend") ?? "", (trend) => set({ trend }));
  return h(
    "section.card",
    h(".tools.spread", h("div", h("h2", "Trends"), h("p.note", `By ${trend.unit}. A hollow point rests on under 5 reviews.`)), chooser),
    h(
      ".trends",
      timeChart(trend, { title: "Reviews", values: column("reviews"), format: number, columns: true }),
      timeChart(trend, { title: "With a complaint", values: shares(column("complaints")), format: percent }),
      totals.stars != null && timeChart(trend, { title: "Mean stars", values: column("stars"), format: (v) => v.toFixed(1), floor: 1, ceiling: 5 }),
    ),
    h(".trends", trend.series.map(series)),
  );
}

async function directory() {
  const list = async ([kind, title]) => {
    const matches = await get("subjects", { kind, limit: 15 });
    const row = ({ subject, reviews }) =>
      h("li", h("a.rank.plain", { href: here({ subject: subject.key }) }, named(subject.name), h("small", number(reviews))));
    return matches.length > 0 && card(title, "The most reviewed.", h("ol.ranking", matches.map(row)));
  };
  const kinds = Object.entries({ product: "Products", brand: "Brands", category: "Categories" });
  return h(".cards", await Promise.all(kinds.map(list)));
}
