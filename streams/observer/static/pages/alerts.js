import { apiUrl, get } from "../api.js";
import { h } from "../dom.js";
import { counted, days } from "../format.js";
import { beforeAndAfter, widestShare } from "../parts/bars.js";
import { exportMenu, subjectFilter } from "../parts/controls.js";
import { empty, heading, subjectLink, topicLabel } from "../parts/layout.js";
import { quotes } from "../parts/quote.js";
import { here, param, quotesUrl, url } from "../state.js";

const PAGE = 20;

export async function alertsPage(status) {
  const query = { subject: param("subject") };
  const offset = Number(param("offset"));
  const { total, alerts } = await get("alerts", { ...query, offset, limit: PAGE });
  const source = status.live ? "from the stream" : "that the stream's rule finds in these reviews";
  const turn = (text, to) => h("a.button", { href: here({ offset: to || null }), onclick: () => scrollTo(0, 0) }, text);
  return [
    heading(
      "Alerts",
      `${counted(total, "alert")} ${source}, the newest first`,
      subjectFilter(alerts[0]?.subject.key === query.subject ? alerts[0].subject.name : null, { offset: null }),
      exportMenu({ "Table (CSV)": apiUrl("alerts.csv", query) }),
    ),
    status.alerts_problem && h("p.notice", `New alerts can't be read: ${status.alerts_problem}.`),
    alerts.length
      ? alerts.map((alert) => alertCard(alert, widestShare(alerts.map((a) => a.recent))))
      : empty("No alerts", "One is raised when the share of a product's reviews that fault a topic jumps above its own history."),
    h(".tools", offset > 0 && turn("Newer", Math.max(offset - PAGE, 0)), offset + PAGE < total && turn("Older", offset + PAGE)),
  ];
}

function alertCard({ subject, topic, since, until, recent, baseline, quotes: list }, widest) {
  const query = { subject: subject.key, topic: topic.key, polarity: "negative", from: since.slice(0, 10) };
  return h(
    "article.card.alert",
    h(
      ".finding",
      h("header", h("h2", topicLabel(topic)), h("span.note", days(since, until))),
      h("p", subjectLink(subject)),
      beforeAndAfter(["Usually", baseline], ["The rise", recent], { widest }),
      h(
        ".tools",
        h("a.more", { href: quotesUrl(query) }, "All quotes since →"),
        h("a.more", { href: url("/product", { subject: subject.key, trend: topic.key }) }, "Trend →"),
      ),
    ),
    quotes(list, { polarity: "negative", withProduct: false }),
  );
}
