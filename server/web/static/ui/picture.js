// Saves a chart as a PNG. Bars, heat maps and legends are elements, so it paints those itself.

import { download, h } from "./dom.js";

const SCALE = 2;
const MARGIN = 20;
const LINE_HEIGHT = 22;

/**
 * Letter by letter, each where the browser has put it.
 * @param {CanvasRenderingContext2D} pen
 * @param {Node} text
 * @param {CSSStyleDeclaration} style
 */
function paintText(pen, text, { fontWeight, fontSize, fontFamily, color }) {
  Object.assign(pen, { font: `${fontWeight} ${fontSize} ${fontFamily}`, fillStyle: color });
  const range = new Range();
  for (const { 0: letters, index } of text.textContent?.matchAll(/\S\p{M}*/gu) ?? []) {
    range.setStart(text, index);
    range.setEnd(text, index + letters.length);
    const [box] = range.getClientRects();
    if (box) {
      pen.fillText(letters, box.left, box.top + box.height / 2);
    }
  }
}

/**
 * Backgrounds, canvases and text: all that a chart is made of.
 * @param {CanvasRenderingContext2D} pen
 * @param {Element} part
 */
function paint(pen, part) {
  const style = getComputedStyle(part);
  if (part.matches(".save") || style.display === "none") {
    return;
  }
  const { x, y, width, height } = part.getBoundingClientRect();
  pen.fillStyle = style.backgroundColor;
  pen.beginPath();
  pen.roundRect(x, y, width, height, parseFloat(style.borderTopLeftRadius));
  pen.fill();
  if (part instanceof HTMLCanvasElement) {
    pen.drawImage(part, x, y, width, height);
  }
  for (const child of part.childNodes) {
    if (child instanceof Element) {
      paint(pen, child);
    } else {
      paintText(pen, child, style);
    }
  }
}

/**
 * @param {HTMLElement} shown
 * @param {string[]} captions
 */
function pictureOf(shown, captions) {
  const scroller = shown.querySelector(".scroll");
  scroller?.scrollTo(0, 0);
  const { x, y, width, height } = shown.getBoundingClientRect();
  const fullWidth = Math.max(width, scroller?.scrollWidth ?? 0);
  const top = MARGIN + (captions.length + 0.5) * LINE_HEIGHT;
  const canvas = Object.assign(document.createElement("canvas"), {
    width: SCALE * (fullWidth + 2 * MARGIN),
    height: SCALE * (top + height + MARGIN / 2),
  });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(shown);
  pen.fillStyle = style.getPropertyValue("--card");
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.scale(SCALE, SCALE);
  Object.assign(pen, { fillStyle: style.color, textBaseline: "middle" });
  for (const [line, caption] of captions.entries()) {
    pen.font = `${line === 0 ? "600 16px" : "13px"} ${style.fontFamily}`;
    pen.fillText(caption, MARGIN, MARGIN + (line + 0.5) * LINE_HEIGHT, fullWidth);
  }
  pen.translate(MARGIN - x, top - y);
  paint(pen, shown);
  return canvas;
}

/**
 * A chart, with a button that saves it under the page's title and its own.
 * @param {string} title
 * @param {Child} contents
 * @param {Child} [legend]
 * @param {(scale: number) => void} [sharpen] redraws a canvas with so many pixels to one
 */
export function figure(title, contents, legend, sharpen) {
  function click() {
    sharpen?.(SCALE);
    const name = title.toLowerCase().match(/\w+/g)?.slice(0, 6).join("-");
    pictureOf(made, [document.title.replace(/ · benchd$/, ""), title]).toBlob(
      (picture) => picture && download(picture, `${name}.png`),
    );
  }
  const save = h("button.link.save", { type: "button", click }, "Save picture");
  const made = h("figure", {}, contents, h("footer", {}, legend, save));
  return made;
}
