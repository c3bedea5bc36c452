// Building elements. A string always becomes text, never markup.

export const byId = (id) => document.getElementById(id);

/** An attribute that is false or null is left out, and `onclick` and its like take a function. */
export const element = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svgElement = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((each) => each != null && each !== false));
  return parent;
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}
