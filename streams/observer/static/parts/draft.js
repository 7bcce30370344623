// An analyst's edit of one review, before it is saved. Each change may throw a reason to refuse.

const USUAL_POLARITIES = ["positive", "negative"];

const overlap = (a, b) => a.field === b.field && a.start < b.end && b.start < a.end;

export class Draft {
  constructor(review, topics) {
    this.review = structuredClone(review);
    this.insights = this.review.insights.sort((a, b) => a.confidence - b.confidence);
    this.topics = topics;
    this.isEdited = false;
    this.place = 0;
    this.cursor = null;
    const whole = ([field, text]) => ({ field, start: 0, end: Array.from(text).length });
    this.segments = review.segments.length ? review.segments : Object.entries(review.fields).map(whole);
  }

  get chosen() {
    return this.insights[this.place];
  }

  moveChoice(steps) {
    this.place = Math.max(0, Math.min(this.place + steps, this.insights.length - 1));
  }

  moveCursor(steps) {
    const count = this.segments.length;
    this.cursor = this.cursor == null ? 0 : (this.cursor + steps + count) % count;
  }

  add(topic) {
    const allowed = this.#polarities(topic.l3);
    const guess = this.review.complaint ? "negative" : "positive";
    const polarity = allowed.includes(guess) ? guess : allowed[0];
    const verbatims = this.segments.length === 1 ? [...this.segments] : [];
    this.place = this.insights.push({ polarity, verbatims }) - 1;
    this.rename(topic);
  }

  rename({ l1, l2, l3 }) {
    const [insight, allowed] = [this.#edit(), this.#polarities(l3)];
    Object.assign(insight, { l1, l2, l3, l4: null });
    if (!allowed.includes(insight.polarity)) insight.polarity = allowed[0];
  }

  remove() {
    this.#edit();
    this.insights.splice(this.place, 1);
    this.moveChoice(0);
  }

  flip() {
    const allowed = this.#polarities(this.needChoice().l3);
    const next = allowed[(allowed.indexOf(this.chosen.polarity) + 1) % allowed.length];
    if (next === this.chosen.polarity) throw new Error(`“${this.chosen.l3}” can only be ${next}`);
    this.#edit().polarity = next;
  }

  /** Adds a segment to the chosen insight's words, or takes it out of them. */
  toggleWords(at) {
    const segment = this.segments[at];
    if (!segment) return;
    const insight = this.#edit();
    const others = insight.verbatims.filter((span) => !overlap(span, segment));
    insight.verbatims = others.length < insight.verbatims.length ? others : [...others, segment];
    this.cursor = at;
  }

  toggleComplaint() {
    this.review.complaint = !this.review.complaint;
    this.isEdited = true;
  }

  needChoice() {
    if (!this.chosen) throw new Error("add an insight first");
    return this.chosen;
  }

  #edit() {
    this.needChoice().confidence = null;
    this.isEdited = true;
    return this.chosen;
  }

  #polarities(name) {
    return this.topics.find((topic) => topic.l3 === name)?.polarities ?? USUAL_POLARITIES;
  }
}
