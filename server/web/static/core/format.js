// Numbers, times and names for people, spelt as benchctl spells them.

/** @typedef {[size: number, name: string][]} Units */

/** @type {Units} */
const PREFIXES = [
  [1, ""],
  [1e3, "k"],
  [1e6, "M"],
  [1e9, "G"],
  [1e12, "T"],
  [1e15, "P"],
];
/** @type {Units} */
const TIMES = [
  [1e-9, "ns"],
  [1e-6, "µs"],
  [1e-3, "ms"],
  [1, "s"],
  [60, "min"],
  [3600, "h"],
];
/** @type {Units} */
const SIZES = [
  [1, "B"],
  [2 ** 10, "KiB"],
  [2 ** 20, "MiB"],
  [2 ** 30, "GiB"],
  [2 ** 40, "TiB"],
];
/** @type {Units} */
const AGES = [
  [60, "min"],
  [3600, "h"],
  [86_400, "d"],
];

/**
 * @param {number} value
 * @param {Units} units
 * @returns {[number, string]}
 */
function scaled(value, units) {
  const [size, name] = units.findLast(([least]) => Math.abs(value) >= 0.9995 * least) ?? units[0];
  return [value / size, name];
}

/** @param {number} value */
export function threeDigits(value) {
  return Math.abs(value) >= 999.5 ? value.toFixed(0) : value.toPrecision(3);
}

/**
 * A prefix joins a symbol ("GB/s") but stands apart from a word ("G interactions/s").
 * @param {number} value
 * @param {string} unit
 */
export function quantity(value, unit) {
  if (unit === "s") {
    return seconds(value);
  }
  const [number, prefix] = scaled(value, PREFIXES);
  return `${threeDigits(number)} ${prefix}${prefix && /^[a-z]/.test(unit) ? " " : ""}${unit}`;
}

/**
 * For an axis, whose title has the unit: "2.5T".
 * @param {number} value
 * @param {string} [unit]
 */
export function tick(value, unit = "") {
  const [number, suffix] = scaled(value, unit === "s" ? TIMES : PREFIXES);
  return value === 0 ? "0" : `${Number(number.toPrecision(5))}${unit === "s" ? " " : ""}${suffix}`;
}

/** @param {number} value */
export function seconds(value) {
  const [number, unit] = scaled(value, TIMES);
  return value === 0 ? "0 s" : `${threeDigits(number)} ${unit}`;
}

/** @param {number | string} value the API sends 64-bit integers as text */
export function bytes(value) {
  const [number, unit] = scaled(Number(value), SIZES);
  return `${Number(threeDigits(number))} ${unit}`;
}

/** @param {number} share */
export function percent(share) {
  const size = Math.abs(100 * share);
  return `${size < 9.95 ? Number((100 * share).toPrecision(2)) : (100 * share).toFixed(0)}%`;
}

/** @param {number} share */
export function signedPercent(share) {
  return `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`;
}

/** @param {string} time */
export function age(time) {
  const elapsed = (Date.now() - Date.parse(time)) / 1000;
  const [number, unit] = scaled(elapsed, AGES);
  return elapsed < 60 ? "just now" : `${Math.floor(number)} ${unit} ago`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} name of an enum's value: "JOB_STATE_RUNNING" is "running" */
export function word(name) {
  const last = name.match(/(CATCHING_UP|NOT_TESTED|[^_]*)$/)?.[0] ?? "";
  return last.replace("_", " ").toLowerCase();
}

/** @param {string} level "MEMORY_LEVEL_L2" is "L2" */
export function levelName(level) {
  const name = word(level);
  return name === "shared" ? name : /^l\d$/.test(name) ? name.toUpperCase() : "memory";
}

/** @param {{bound: string, level: string}} placement "compute", "memory" or a cache */
export function boundName({ bound, level }) {
  return word(bound) === "memory" ? levelName(level) : word(bound);
}

/** @param {{state?: string}} node */
export function isInContact({ state = "" }) {
  return ["online", "catching up"].includes(word(state));
}

/** @param {{state?: string}} node one that the hub should hear from, and does not */
export function isLost({ state = "" }) {
  return ["unreachable", "refused"].includes(word(state));
}

/** @param {{regime?: string}} measured as the URL has it: "sustained", or empty for a burst */
export function regimeChoice({ regime = "" }) {
  return word(regime) === "sustained" ? "sustained" : "";
}

/** @param {string} id */
export function shortId(id) {
  return id.slice(0, 8);
}

/**
 * The names whose values are not the same everywhere.
 * @param {Words[]} all
 */
export function varyingNames(all) {
  const names = new Set(all.flatMap((params) => Object.keys(params)));
  return [...names].filter((name) => all.some((params) => params[name] !== all[0][name])).sort();
}

/** Orders "n=512" before "n=4096". */
export const naturally = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @template T
 * @param {T | undefined} value
 * @param {(value: T) => string} format
 */
export function ifKnown(value, format) {
  return value === undefined ? undefined : format(value);
}
