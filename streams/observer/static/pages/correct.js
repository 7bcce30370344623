import { apiUrl, get, post, remove } from "../api.js";
import { h, toast } from "../dom.js";
import { capital, number } from "../format.js";
import { exportMenu, segmented, subjectFilter } from "../parts/controls.js";
import { editor } from "../parts/editor.js";
import { empty, heading } from "../parts/layout.js";
import { here, param, set } from "../state.js";

const IN_QUEUE = { product: null, review: null };
const FROM_THE_TOP = { ...IN_QUEUE, at: null };

/** Each saved review as it was before, the latest last. */
const saved = [];

export async function correctPage() {
  const [state, at] = [param("state") ?? "open", Number(param("at"))];
  const ids = { product_id: param("product"), review_id: param("review") };
  const [queue, topics, named] = await Promise.all([
    get("queue", { subject: param("subject"), state, offset: at, limit: 1 }),
    get("topics"),
    ids.review_id && get("review", ids),
  ]);
  const review = named ?? queue.reviews[0];
  const states = { open: `To check ${number(queue.open)}`, corrected: `Checked ${number(queue.corrected)}` };
  // A review that is saved leaves the open queue, and the next takes its place.
  const next = (steps) => show({ ...IN_QUEUE, at: Math.max(at + (named ? 0 : steps), 0) || null });
  const actions = {
    save: async (draft) => {
      await save(draft);
      saved.push(review);
      toast("Saved. Press U to undo.");
      next(state === "open" ? 0 : 1);
    },
    withdraw: review?.corrected && (async () => {
      await remove("corrections", idsOf(review));
      saved.push(review);
      toast("The model's insights count again.");
      next(0);
    }),
    skip: () => next(1),
    back: () => next(-1),
    undo,
  };
  return [
    heading(
      "Correct",
      state === "open" ? "The model's least certain reviews come first." : "The newest reviews come first.",
      subjectFilter(review && review.subject.key === param("subject") ? review.subject.name : null, FROM_THE_TOP),
      segmented("Queue", "state", states, state, FROM_THE_TOP),
      exportMenu({ "Labelled file, for training": apiUrl("labelled.jsonl") }),
    ),
    review ? editor(review, topics, actions) : finished(state, at),
  ];
}

function finished(state, at) {
  const tools = [
    at > 0 && h("a.button", { href: here(FROM_THE_TOP) }, "Back to the first"),
    saved.length > 0 && h("button.button", { "data-shortcut": "u", onclick: () => undo().catch((e) => toast(capital(e.message))) }, "Undo"),
  ];
  const text = state === "open" ? "No more reviews with text are waiting." : "No more reviews have been checked.";
  return empty("That is all", text, h(".tools", tools));
}

const idsOf = ({ product_id, review_id }) => ({ product_id, review_id });

function save(review) {
  const stated = ({ l3, l4, polarity, verbatims }) => ({
    topic: l3,
    subtopic: l4,
    polarity,
    verbatims: verbatims.map(({ field, start, end }) => ({ field, start, end })),
  });
  const { text_digest, complaint } = review;
  return post("corrections", { ...idsOf(review), text_digest, complaint, insights: review.insights.map(stated) });
}

async function undo() {
  const before = saved.at(-1);
  if (!before) throw new Error("there is nothing to undo");
  await (before.corrected ? save(before) : remove("corrections", idsOf(before)));
  saved.pop();
  toast("Undone.");
  show({ product: before.product_id, review: before.review_id });
}

function show(changes) {
  if (here(changes) === here({})) dispatchEvent(new Event("refresh"));
  else set(changes, { replace: true });
}
