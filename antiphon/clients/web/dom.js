// Builds elements. Strings become text nodes, so nothing that a server or a person says is ever markup.

export const $ = (selector) => document.querySelector(selector);

/** `el("td.note", {title: "…", "--start": 2}, "text", child)`: attributes and CSS variables, then children. */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("--")) element.style.setProperty(key, value);
    else element.setAttribute(key, value);
  }
  element.append(...children);
  return element;
}

export function tableRow(heading, ...cells) {
  return el("tr", {}, el("th", { scope: "row" }, heading), ...cells.map((cell) => el("td", {}, cell)));
}
