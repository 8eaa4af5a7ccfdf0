// What the Chart.js charts share: their life cycle, their colours and their axes.

import { tick } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { h } from "../ui/dom.js";
import { figure } from "../ui/picture.js";

/** @typedef {{x: number, y: number, tip?: string[], resultId?: string}} Point */
/** @typedef {import("chart.js").ChartDataset<"scatter", Point[]>} Dataset */
/** @typedef {import("chart.js").Chart} Drawn */
/**
 * @typedef {object} Plot
 * @property {Dataset[]} datasets those with a label are in the legend
 * @property {object} x
 * @property {object} y
 * @property {(width: number) => number} [rightMargin] for labels, by the width of the chart
 * @property {(chart: Drawn) => void} [beneath] draws under the data
 * @property {(chart: Drawn) => void} [above]
 */

const SERIES_COLOURS = 8;

/** @param {string} name of a variable in layout.css */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {number} index */
export function seriesColour(index) {
  return colour(`series-${index % SERIES_COLOURS}`);
}

export function fontSize() {
  return Math.round(0.85 * parseFloat(getComputedStyle(document.documentElement).fontSize));
}

/**
 * @param {string} title
 * @param {{unit?: string, ticks?: object} & Record<string, unknown>} [options] those of a scale
 */
export function axis(title, { unit, ticks, ...options } = {}) {
  return {
    type: "linear",
    title: { display: title !== "", text: title },
    grid: { color: colour("grid"), drawBorder: false, tickLength: 6, tickColor: "transparent" },
    ticks: {
      callback: (/** @type {number} */ value) => tick(value, unit),
      maxTicksLimit: 8,
      maxRotation: 0,
      ...ticks,
    },
    ...options,
  };
}

/**
 * The options of an axis that has exactly these ticks.
 * @param {number[]} values
 */
export function ticksAt(values) {
  return {
    afterBuildTicks: (/** @type {import("chart.js").Scale} */ scale) => {
      scale.ticks = values.map((value) => ({ value }));
    },
  };
}

/**
 * An axis of things in a row, at 0, 1, 2 and so on.
 * @param {string} title
 * @param {string[]} labels
 * @param {boolean} [areNames] none can be guessed from the next, so they wrap rather than give way
 */
export function rowAxis(title, labels, areNames = false) {
  const step = Math.ceil(labels.length / 40);
  const margin = Math.max(0.3, 0.01 * labels.length);
  /**
   * @this {import("chart.js").Scale}
   * @param {number} index
   */
  function callback(index) {
    const label = labels[index];
    const text = label.length > 24 ? `${label.slice(0, 12)}…${label.slice(-11)}` : label;
    const letters = Math.max(Math.floor(this.chart.width / labels.length / fontSize()), 6);
    return areNames && text.length > letters ? text.match(RegExp(`.{1,${letters}}`, "gsu")) : text;
  }
  return axis(title, {
    min: -margin,
    max: labels.length - 1 + margin,
    ...ticksAt([...labels.keys()].filter((index) => index % step === 0)),
    ticks: { callback, maxTicksLimit: undefined, autoSkipPadding: 16 },
  });
}

/**
 * @param {string} title
 * @param {number} min
 * @param {number} max
 * @param {string} [unit]
 */
export function logAxis(title, min, max, unit) {
  const decades = [];
  for (let power = Math.ceil(Math.log10(min)); 10 ** power <= max; power += 1) {
    decades.push(10 ** power);
  }
  return axis(title, {
    type: "logarithmic",
    unit,
    min,
    max,
    ...ticksAt(decades),
    ticks: { maxTicksLimit: 14 },
  });
}

/**
 * Text with a halo, which keeps it legible over lines.
 * @param {Drawn} drawn
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} fill
 */
export function writeLabel({ ctx }, text, x, y, fill) {
  Object.assign(ctx, {
    lineWidth: 4,
    lineJoin: "round",
    strokeStyle: colour("card"),
    fillStyle: fill,
  });
  ctx.setLineDash([]);
  ctx.strokeText(text, x, y);
  ctx.fillText(text, x, y);
}

/** @param {((chart: Drawn) => void) | undefined} draw */
function layer(draw) {
  return (/** @type {Drawn} */ drawn) => {
    drawn.ctx.save();
    drawn.ctx.font = `500 ${fontSize()}px ${Chart.defaults.font.family}`;
    drawn.ctx.textBaseline = "alphabetic";
    draw?.(drawn);
    drawn.ctx.restore();
  };
}

/**
 * @param {Plot} plot
 * @returns {import("chart.js").ChartConfiguration<"scatter", Point[]>}
 */
function configuration({ datasets, x, y, rightMargin, beneath, above }) {
  /** @param {import("chart.js").ActiveElement[]} hits */
  const resultAt = ([hit]) => hit && datasets[hit.datasetIndex].data[hit.index].resultId;
  return {
    type: "scatter",
    data: { datasets },
    plugins: [{ id: "marks", beforeDatasetsDraw: layer(beneath), afterDatasetsDraw: layer(above) }],
    options: {
      // The browser may share its cores with a benchmark.
      animation: false,
      maintainAspectRatio: false,
      scales: { x, y },
      layout: { padding: ({ chart: { width } }) => ({ right: rightMargin?.(width) ?? 0 }) },
      interaction: { mode: "nearest", intersect: true },
      elements: { point: { hitRadius: 6 } },
      onHover: (_event, hits, { canvas }) => {
        canvas.style.cursor = resultAt(hits) ? "pointer" : "";
      },
      onClick: (_event, hits) => {
        const id = resultAt(hits);
        if (id) {
          location.hash = linkTo("result", id);
        }
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          padding: 10,
          filter: (item) => "tip" in /** @type {Point} */ (item.raw),
          callbacks: { label: (item) => /** @type {Point} */ (item.raw).tip ?? "" },
        },
      },
    },
  };
}

/**
 * @param {Dataset} dataset
 * @param {(isShown: boolean) => void} toggle
 */
function legendEntry({ label, pointStyle, backgroundColor }, toggle) {
  const mark = { triangle: "▲", crossRot: "✕" }[String(pointStyle)] ?? "●";
  const opaque = String([backgroundColor].flat()[0]).slice(0, "#rrggbb".length);
  function click() {
    entry.ariaPressed = String(entry.ariaPressed === "false");
    toggle(entry.ariaPressed === "true");
  }
  const entry = h(
    "button",
    { type: "button", "aria-pressed": "true", click },
    h("span", { "--mark": opaque, "aria-hidden": "true" }, mark),
    label,
  );
  return entry;
}

// Draws when it enters the page or the theme changes, and frees the chart when it leaves.
class ChartElement extends HTMLElement {
  /** @type {(() => Plot) | undefined} */
  plot;
  // Outside the canvas, so that the plot keeps its size however many lines it has.
  legend = h("div.legend");
  /** @type {{destroy: () => void} | undefined} */
  #drawn;

  #draw = () => {
    this.#drawn?.destroy();
    Chart.defaults.color = colour("muted");
    Object.assign(Chart.defaults.font, {
      family: getComputedStyle(this).fontFamily,
      size: fontSize(),
    });
    const canvas = /** @type {HTMLCanvasElement} */ (this.firstChild);
    if (this.plot) {
      const plot = this.plot();
      const drawn = (this.#drawn = new Chart(canvas, configuration(plot)));
      this.legend.replaceChildren(
        ...plot.datasets.flatMap((dataset, index) =>
          dataset.label
            ? legendEntry(dataset, (isShown) => (isShown ? drawn.show(index) : drawn.hide(index)))
            : [],
        ),
      );
    }
  };

  connectedCallback() {
    this.#draw();
    addEventListener("themechange", this.#draw);
  }

  disconnectedCallback() {
    this.#drawn?.destroy();
    removeEventListener("themechange", this.#draw);
  }
}
customElements.define("benchd-chart", ChartElement);

/**
 * @param {string} description for its picture, and for those who cannot see it
 * @param {() => Plot} plot
 * @param {"tall" | "short"} [height]
 */
export function chart(description, plot, height) {
  const canvas = h("canvas", { role: "img", "aria-label": description });
  const made = /** @type {ChartElement} */ (h(`benchd-chart.${height ?? ""}`, {}, canvas));
  made.plot = plot;
  return figure(description, made, made.legend, (scale) => {
    const drawn = Chart.getChart(/** @type {HTMLCanvasElement} */ (canvas));
    Object.assign(drawn?.options ?? {}, { devicePixelRatio: Math.max(scale, devicePixelRatio) });
    drawn?.resize();
  });
}
