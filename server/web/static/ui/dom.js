// The only way in which the dashboard makes elements. Strings become text nodes, never markup.

const FOCUSABLE = "a[href], button, select, summary, [tabindex]";

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) {
    return child.flatMap(nodesOf);
  }
  if (child === undefined || child === false || child === "") {
    return [];
  }
  return [child instanceof Node ? child : String(child)];
}

/**
 * @param {string} selector a tag and its classes: "p.note"
 * @param {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} attributes
 *   a function listens to the event of that name, and "--name" sets a CSS variable
 * @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      made.addEventListener(name, value);
    } else if (name.startsWith("--")) {
      made.style.setProperty(name, String(value));
    } else if (value !== undefined && value !== false) {
      made.setAttribute(name, String(value));
    }
  }
  made.append(...nodesOf(children));
  return made;
}

/**
 * @param {Blob} contents
 * @param {string} name
 */
export function download(contents, name) {
  const href = URL.createObjectURL(contents);
  h("a", { href, download: `benchd-${name}` }).click();
  URL.revokeObjectURL(href);
}

/** @param {string} selector of something that the page is known to have */
export function element(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Replaces the contents without taking the reader's focus, or closing what they have opened.
 * @param {HTMLElement} parent
 * @param {() => Child} draw it may take over some of the old contents
 */
export function replaceKeepingPlace(parent, draw) {
  const focusable = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(FOCUSABLE)]);
  const focused = focusable().findIndex((candidate) => candidate === document.activeElement);
  const opened = Array.from(parent.querySelectorAll("details"), (details) => details.open);
  const scrolled = Array.from(parent.querySelectorAll(".scroll"), (box) => [
    box.scrollLeft,
    box.scrollTop,
  ]);
  parent.replaceChildren(...nodesOf(draw()));
  parent.querySelectorAll("details").forEach((details, index) => {
    details.open = opened[index] ?? details.open;
  });
  parent.querySelectorAll(".scroll").forEach((box, index) => {
    [box.scrollLeft, box.scrollTop] = scrolled[index] ?? [0, 0];
  });
  focusable()[focused]?.focus({ preventScroll: true });
}
