import { apiUrl, get } from "../api.js";
import { h, named } from "../dom.js";
import { counted, days, number } from "../format.js";
import { beforeAndAfter, widestShare } from "../parts/bars.js";
import { dayInput, exportMenu, select, subjectFilter } from "../parts/controls.js";
import { badge, heading, none, section, subjectLink, tiles, topicLabel } from "../parts/layout.js";
import { allQuotes, emergingCard, quotes } from "../parts/quote.js";
import { param, set, url } from "../state.js";

const PERIODS = { 1: "1 day", 7: "7 days", 14: "2 weeks", 28: "4 weeks", 91: "13 weeks", 364: "52 weeks" };

export async function changesPage() {
  const query = { subject: param("subject"), days: param("days"), to: param("to") };
  const changes = await get("changes", query);
  const { now, before, rising, easing, new_topics: fresh } = changes;
  const lengths = Object.entries({ [changes.days]: `${changes.days} days`, ...PERIODS });
  const scope = { subject: changes.subject.key, from: now.from, to: now.to };
  const alerts = await get("alerts", { ...scope, limit: 3 });
  const widest = widestShare([...rising, ...easing].flatMap((c) => [c.now, c.before]));
  const nothingRose = before.totals.reviews
    ? "No problem has risen by more than chance would explain."
    : "The period before has no reviews to compare with.";
  return [
    heading(
      "What changed",
      `${days(now.from, now.to)}, against ${days(before.from, before.to)}`,
      subjectFilter(changes.subject.name),
      h(".range", select("Period", lengths, changes.days, (days) => set({ days })), "to", dayInput("Last day", "to", now.to)),
      exportMenu({
        "Table (CSV)": apiUrl("changes.csv", query),
        "Report (HTML)": apiUrl("report.html", { ...query, days: changes.days }),
      }),
    ),
    tiles(now.totals, before.totals),
    alerts.total > 0 && alertNotice(alerts),
    section(
      "Rising problems",
      "Topics that a greater share of reviews now fault, the surest first.",
      rising.length ? h(".cards", rising.map((c) => changeCard(c, now, "negative", widest))) : none(nothingRose),
    ),
    section(
      "New topics",
      "Names outside the taxonomy that have appeared, or at least doubled their share.",
      fresh.length ? h(".cards", fresh.map((e) => emergingCard(e, scope))) : none("None in this period."),
    ),
    easing.length > 0 &&
      section(
        "Easing problems",
        "Topics that are faulted less. The quotes are from the period before.",
        h(".cards", easing.map((c) => changeCard(c, before, "positive", widest))),
      ),
  ];
}

function alertNotice({ total, alerts }) {
  const names = alerts.map((a, at) => [at > 0 && "; ", topicLabel(a.topic), " on ", named(a.subject.name)]);
  const href = url("/alerts", { subject: param("subject") });
  const title = h("strong", `${counted(total, "alert")} in this period: `);
  return h("a.notice", { href }, title, names, total > alerts.length && "; and more", " →");
}

function changeCard(change, period, kind, widest) {
  const { subject, topic, now, before, mostly } = change;
  const query = { subject: subject.key, topic: topic.key, polarity: "negative", from: period.from, to: period.to };
  const verdict = change.significant ? badge("✱ significant", kind) : badge("could be chance");
  verdict.title = `p = ${change.p.toPrecision(2)}`;
  return h(
    "article.card.finding",
    h("header", h("h3", topicLabel(topic)), verdict),
    h("p", subjectLink(subject), mostly && h("span.note", ` · ${number(mostly.negative)} from `, subjectLink(mostly.subject))),
    beforeAndAfter(["Before", before], ["Now", now], { kind, widest }),
    quotes(change.quotes.slice(0, 2), { polarity: "negative", withProduct: subject.kind !== "product" }),
    allQuotes((kind === "negative" ? now : before).negative, query),
  );
}
