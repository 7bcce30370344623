// The tagging screen of Opinion Observer (section 3.4). Every key also has a button.

import { fill, h, toast } from "../dom.js";
import { capital, percent } from "../format.js";
import { Draft } from "./draft.js";
import { badge, none } from "./layout.js";
import { picker } from "./picker.js";
import { SIGNS, byline, insightName, marked, markedFields, spansOf } from "./review.js";

const SAME_KEYS = { Enter: "a", Delete: "x", ArrowDown: "j", ArrowUp: "k", ArrowLeft: "h", ArrowRight: "l" };
const LISTED_TOPICS = 30;

addEventListener("keydown", (event) => {
  const isNative = ["Enter", " "].includes(event.key) && event.target.matches("a, button, summary");
  const isTyping = event.target.matches("input, select") || document.querySelector("dialog[open]");
  if (isNative || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = SAME_KEYS[event.key] ?? event.key.toLowerCase();
  const control = document.querySelector(`main [data-shortcut="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  // A key that is held down must not accept reviews unread.
  if (!(event.repeat && "aux".includes(key))) control.click();
});

/** `actions` leave this review: save(review), withdraw, skip, back and undo. */
export function editor(review, topics, actions) {
  const draft = new Draft(review, topics);
  const root = h(".editor", { tabindex: -1, onfocus: () => reveal("mark.chosen") });
  let naming = null;
  let hasLeft = false;
  let shown = {};

  const attempt = (change, leaves = false) => async () => {
    if (hasLeft) return;
    try {
      hasLeft = leaves;
      if (leaves) await change();
      else change(), draw();
    } catch (error) {
      hasLeft = false;
      toast(`${capital(error.message)}.`);
    }
  };
  const keyed = (key, label, onclick, selector = "button.button") =>
    h(selector, { "data-shortcut": key, "data-key": key, onclick, "aria-keyshortcuts": key === " " ? "Space" : key }, label, h("kbd", key === " " ? "Space" : key.toUpperCase()));
  const edit = (key, label, change) => keyed(key, label, attempt(change));
  const leave = (key, label, action, selector) => keyed(key, label, attempt(action, true), selector);

  function text() {
    const segments = draft.segments.map((span, at) => ({ ...span, at }));
    return markedFields(draft.review, [...spansOf(draft.insights), ...segments], (words, covering, start) => {
      const piece = marked(words, covering, (insight) => insight === draft.chosen);
      const segment = covering.find((span) => span.at != null);
      if (!segment) return piece;
      const isFirst = start === segment.start && segment.at < 9;
      return h("span.segment", {
        class: segment.at === draft.cursor && "cursor",
        "data-shortcut": isFirst && segment.at + 1,
        onclick: attempt(() => draft.toggleWords(segment.at)),
      }, piece);
    });
  }

  function row(insight, place) {
    const where = insight.l1 ? `${insight.l1} › ${insight.l2}` : "new topic";
    const hint = !insight.verbatims.length && " · mark its words with 1–9";
    const isModels = insight.confidence != null && !review.corrected;
    return h(
      "li",
      { role: "option", "aria-selected": `${place === draft.place}`, onclick: attempt(() => (draft.place = place)) },
      h("span.sign", { class: insight.polarity, role: "img", "aria-label": insight.polarity }, SIGNS[insight.polarity]),
      h("div", h("strong", insightName(insight)), h("small", where, hint)),
      h("small", isModels ? percent(insight.confidence) : insight.confidence == null && "edited"),
    );
  }

  function topicPicker() {
    const done = (change) => attempt(() => ((naming = null), change()))();
    return picker({
      label: naming === "add" ? "The topic to add" : "The right topic",
      find: (typed) => matching(topics, typed),
      describe: (t) => [t.l3, t.l1 ? [`${t.l1} › ${t.l2}`, t.scope].filter(Boolean).join(" · ") : "as a new topic"],
      pick: (topic) => done(naming === "add" ? () => draft.add(topic) : () => draft.rename(topic)),
      cancel: () => done(() => {}),
    });
  }

  /** Scrolls a long review, and not the page, to the words in question. */
  function reveal(selector) {
    const [box, words] = [root.querySelector(".review"), root.querySelector(selector)];
    const below = words && words.getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (below < 0 || below > box.clientHeight - 40) box.scrollTop += below - box.clientHeight / 3;
  }

  function draw() {
    const scrolled = root.querySelector(".review")?.scrollTop;
    const list = h("ul.insights", { role: "listbox", "aria-label": "Insights", "aria-live": "polite" }, draft.insights.map(row));
    fill(
      root,
      h(
        "section.card",
        h(".tools.spread", byline(review), review.corrected && badge("checked")),
        h(".review", text()),
        h(".tools.quiet", h("span.note", "Mark words with ", h("kbd", "1"), "–", h("kbd", "9"), ", a click, or"),
          edit("h", "←", () => draft.moveCursor(-1)),
          edit("l", "→", () => draft.moveCursor(1)),
          edit(" ", "Mark", () => draft.toggleWords(draft.cursor ?? 0)),
        ),
      ),
      h(
        "section.card",
        h(".tools.spread", h("h2", "Insights"), h(".tools.quiet", edit("k", "↑", () => draft.moveChoice(-1)), edit("j", "↓", () => draft.moveChoice(1)))),
        draft.insights.length ? list : none("None."),
        naming && topicPicker(),
        h(
          ".tools",
          edit("n", "Add", () => (naming = "add")),
          edit("t", "Topic", () => (draft.needChoice(), (naming = "rename"))),
          edit("p", "Polarity", () => draft.flip()),
          edit("x", "Remove", () => draft.remove()),
          edit("c", draft.review.complaint ? "☑ Complaint" : "☐ Complaint", () => draft.toggleComplaint()),
        ),
        h(
          ".tools.finish",
          leave("a", draft.isEdited ? "Save" : "Accept", () => actions.save(draft.review), "button.button.primary"),
          leave("s", "Skip", actions.skip),
          leave("b", "Back", actions.back),
          leave("u", "Undo", actions.undo),
          actions.withdraw && leave("w", "Use the model's", actions.withdraw),
        ),
      ),
    );
    root.querySelector(".review").scrollTop = scrolled ?? 0;
    if (draft.cursor !== shown.cursor) reveal(".cursor");
    else if (draft.chosen !== shown.chosen) reveal("mark.chosen");
    shown = { cursor: draft.cursor, chosen: draft.chosen };
    const input = root.querySelector(".picker input");
    input?.focus();
    input?.click();
  }

  draw();
  return root;
}

/** Names that start with the text come first, and the text itself is offered as a new topic. */
function matching(topics, typed) {
  const text = typed.trim().toLowerCase().replace(/\s+/g, " ");
  const grade = (t) => {
    const name = t.l3.toLowerCase();
    const places = [name === text, name.startsWith(text), name.includes(text)];
    return [...places, `${t.l1} ${t.l2} ${t.scope}`.toLowerCase().includes(text)].indexOf(true);
  };
  const found = topics.filter((t) => grade(t) >= 0).sort((a, b) => grade(a) - grade(b));
  const isKnown = !text || (found.length > 0 && grade(found[0]) === 0);
  return [...found.slice(0, LISTED_TOPICS), ...(isKnown ? [] : [{ l1: null, l2: null, l3: text }])];
}
