// The only way that the console makes elements. Strings become text nodes and are never parsed,
// so markup in users' data stays text.

/** `h("a.button", { href, onclick }, ...children)`. The attributes may be left out. */
export function h(selector, ...rest) {
  return build("http://www.w3.org/1999/xhtml", selector, rest);
}

export function svg(selector, ...rest) {
  return build("http://www.w3.org/2000/svg", selector, rest);
}

/** Replaces an element's children. Lists are flattened; null, false and "" are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function build(namespace, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

// The content security policy forbids style attributes, but not this.
function setStyle(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
}
