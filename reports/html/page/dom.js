// Builds elements. Strings become text nodes, so nothing from a profile is ever parsed as markup.

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && (child ?? null) !== null);
}

/** Replaces an element's children. Arrays are flattened; false, null and undefined are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of present(children)) element.append(child);
  return element;
}

function configure(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") {
      for (const [key, setting] of Object.entries(value)) element.style.setProperty(key, setting);
    } else if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value);
    }
  }
  return element;
}

/** `h("a.name.hot", { href }, "text")`: a tag with its classes, attributes and children. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = configure(document.createElement(tag), attributes);
  element.classList.add(...classes);
  return fill(element, children);
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(configure(element, attributes), children);
}

export function card(title, tools, ...body) {
  return h("section.card", {}, h("div.card-head", {}, h("h2", {}, title), tools), body);
}

/** A row of large figures, from `[label, value, remark]`. */
export function figures(...items) {
  const figure = ([label, value, remark]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value, remark && h("small", {}, remark)));
  return h("dl.figures", {}, items.filter(Boolean).map(figure));
}
