import { h, named } from "../dom.js";
import { daysBefore } from "../format.js";
import { here, param, range, set } from "../state.js";
import { subjectPicker } from "./picker.js";

const LAST_DAYS = { 7: "7 days", 28: "4 weeks", 91: "13 weeks", 364: "52 weeks" };

/** Links that set one parameter. `also` holds what else they change. */
export function segmented(label, name, choices, current, also = {}) {
  const link = ([value, text]) => {
    const state = { "aria-current": value === `${current}` && "true", "data-key": name + value };
    return h("a", { href: here({ [name]: value, ...also }), ...state }, text);
  };
  return h(".segmented", { role: "group", "aria-label": label }, Object.entries(choices).map(link));
}

/** `choices` are [value, text] pairs. */
export function select(label, choices, current, change) {
  const option = ([value, text]) => h("option", { value, selected: value === `${current}` }, text);
  const onchange = (event) => change(event.target.value);
  return h("select", { "aria-label": label, "data-key": label, onchange }, choices.map(option));
}

export function dayInput(label, name, value, also = {}) {
  const onchange = ({ target }) => {
    // A year is 0002 and 0020 on the way to being typed whole.
    if (!target.value || target.value >= "1970") set({ [name]: target.value, ...also });
  };
  const attributes = { type: "date", "aria-label": label, "data-key": name, max: "9999-12-31" };
  const input = h("input", { ...attributes, value });
  // Drawing the page anew would put the caret back, so typing counts once it is finished.
  let isTyping = false;
  input.addEventListener("keydown", (event) => {
    isTyping = event.key !== "Enter";
    if (!isTyping) onchange(event);
  });
  input.addEventListener("pointerdown", () => (isTyping = false));
  input.addEventListener("change", (event) => isTyping || onchange(event));
  input.addEventListener("blur", (event) => {
    if (isTyping && input.isConnected && input.value !== (value ?? "")) onchange(event);
  });
  return input;
}

/** The presets count back from the newest review. */
export function rangeControl(status) {
  const { from, to } = range();
  const start = (count) => daysBefore(status.last_day, count - 1);
  const preset = Object.keys(LAST_DAYS).find((count) => !to && from === start(count));
  const current = preset ?? (from || to ? "custom" : "all");
  const presets = Object.entries(LAST_DAYS).map(([count, text]) => [count, `Last ${text}`]);
  const choices = [["all", "All time"], ...presets, ["custom", "Dates…"]];
  const change = (value) => {
    if (value === "custom") set({ from: from ?? status.first_day, to: status.last_day });
    else set({ from: value === "all" ? null : start(value), to: null });
  };
  const inputs = [dayInput("From", "from", from), "to", dayInput("To", "to", to)];
  return h(".range", select("Dates", choices, current, change), current === "custom" && inputs);
}

/** Narrows a page to one product, brand or category. */
export function subjectFilter(name, also = {}) {
  if (!param("subject") || param("subject") === "all") {
    return subjectPicker("Product, brand or category", (subject) => set({ subject, ...also }));
  }
  const clear = { href: here({ subject: null, ...also }), "aria-label": "Show all products" };
  const shown = name ?? param("subject").replace(/^\w+:/, "");
  return h("span.chip", named(shown), h("a.close", { ...clear, "data-key": "subject" }, "×"));
}

/** `links` maps a label to a URL. */
export function exportMenu(links) {
  const link = ([text, href]) => h("a", { href, download: true }, text);
  const onkeydown = (event) => event.key === "Escape" && (event.currentTarget.open = false);
  const items = h(".results", Object.entries(links).map(link));
  return h("details.menu", { onkeydown }, h("summary.button", "Export"), items);
}
