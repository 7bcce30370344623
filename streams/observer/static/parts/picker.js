// A search box with a list of results: the ARIA combobox pattern.

import { get } from "../api.js";
import { fill, h, named } from "../dom.js";
import { counted } from "../format.js";

let pickers = 0;

/** `find(text)` gives items, `describe(item)` gives [name, detail], and `pick` gets the chosen. */
export function picker({ label, key, find, describe, pick, cancel }) {
  const id = `results-${++pickers}`;
  const list = h("ul.results", { id, role: "listbox", "aria-label": label, hidden: true });
  let items = [];
  let active = 0;
  let search;

  function draw() {
    const option = (item, at) => {
      const [name, detail] = describe(item);
      const state = { id: `${id}-${at}`, role: "option", "aria-selected": `${at === active}` };
      return h("li", { ...state, onclick: () => choose(item) }, named(name), h("small", detail));
    };
    fill(list, items.length ? items.map(option) : h("li.none", "Nothing matches"));
    show(document.activeElement === input);
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function show(open) {
    list.hidden = !open;
    input.ariaExpanded = `${open}`;
  }

  function update() {
    const own = (search = Promise.resolve(find(input.value)).then((found) => {
      if (own !== search) return;
      [items, active] = [found, 0];
      draw();
    }));
  }

  function choose(item) {
    show(false);
    input.value = "";
    pick(item);
  }

  async function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter" || event.key === "Escape")) return;
    event.preventDefault();
    if (event.key === "Escape") return cancel ? cancel() : show(false);
    if (list.hidden && !input.value) return update();
    await search; // Enter may be quicker than the answer to what was typed.
    if (!step) return items[active] && choose(items[active]);
    active = (active + step + items.length) % (items.length || 1);
    draw();
  }

  const input = h("input", {
    type: "text",
    role: "combobox",
    placeholder: label,
    autocomplete: "off",
    spellcheck: "false",
    "aria-label": label,
    "aria-controls": id,
    "aria-expanded": "false",
    "aria-autocomplete": "list",
    "data-key": key,
    oninput: update,
    onclick: update,
    onkeydown,
    onblur: () => show(false),
  });
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return h(".picker", input, list);
}

export function subjectPicker(label, pick, taken = []) {
  return picker({
    label,
    key: "subject",
    pick: (match) => pick(match.subject.key),
    find: async (q) => (await get("subjects", { q })).filter((m) => !taken.includes(m.subject.key)),
    describe: ({ subject, reviews, products }) => {
      const group = [subject.kind, counted(products, "product")];
      const about = subject.kind === "product" ? [subject.brand, subject.category] : group;
      return [subject.name, [...about, counted(reviews, "review")].filter(Boolean).join(" · ")];
    },
  });
}
