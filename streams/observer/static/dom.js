// Builds elements. Strings only ever become text nodes, so no review can become markup.

/** `h("a.button", {href, onclick, vars: {size: 3}}, "text")`. False and null are left out. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(make, selector, rest);
}

/** A name in any script, which must not reorder the words around it. */
export const named = (text) => h("bdi", text);

function build(make, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = make(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(value);
    else if (name !== "vars") element.setAttribute(name, value === true ? "" : value);
    else for (const key in value) element.style.setProperty(`--${key}`, value[key]);
  }
  for (const node of nodes(rest)) element.append(node);
  return element;
}

const nodes = (children) => children.flat(Infinity).filter((c) => c != null && c !== false);

/** Replaces the content, and keeps the focus on the element that has the same `data-key`. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...nodes(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

let toastTimer;

export function toast(text) {
  const element = document.querySelector("#toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 4000);
}
