// Parameters and flags in words. The daemon tells their types and their meanings.

import { bytes, regimeChoice, seconds, shortId, varyingNames, word } from "./format.js";
import { groupBy } from "./lists.js";

/** @typedef {{workload: string, params: Words, input_names?: Words}} Setup */
/** @typedef {{backend: string, platform?: string, variant: string}} Code */

const HASH = /^[0-9a-f]{64}$/;

/** @type {Workload[]} */
let workloads = [];
/** @type {Record<string, Fact>} */
let flags = {};

/**
 * @param {Workload[]} offered
 * @param {Record<string, Fact>} glossary
 */
export function learnWords(offered, glossary) {
  [workloads, flags] = [offered, glossary];
}

/** @param {string} name */
export function workloadNamed(name) {
  return workloads.find((workload) => workload.name === name);
}

/** @param {string} key */
export function spaced(key) {
  return key.replaceAll("_", " ");
}

/**
 * @param {string} flag
 * @returns {Fact}
 */
export function flagWords(flag) {
  return Object.hasOwn(flags, flag) ? flags[flag] : { name: spaced(flag), text: "", meaning: "" };
}

/**
 * A parameter's value with its unit, or a file's name. Empty if it has no such parameter.
 * @param {Setup} setup
 * @param {string} name
 */
export function settingText({ workload, params, input_names: files = {} }, name) {
  const value = Object.hasOwn(params, name) ? params[name] : "";
  if (HASH.test(value)) {
    return files[value] ?? shortId(value);
  }
  const declared = workloadNamed(workload)?.parameters.find((known) => known.name === name);
  const type = /^\d/.test(value) ? word(declared?.type ?? "") : "";
  return type === "size" ? bytes(value) : type === "duration" ? seconds(Number(value)) : value;
}

/**
 * @param {Setup} setup
 * @param {string[]} [names]
 */
export function settings(setup, names = Object.keys(setup.params).sort()) {
  return names
    .filter((name) => Object.hasOwn(setup.params, name))
    .map((name) => `${name}=${settingText(setup, name)}`);
}

/**
 * What tells each of them from the others. Values that read alike, such as files of one name or
 * close sizes, also get the start of their hash, or all their digits.
 * @param {Setup[]} all
 * @returns {(setup: Setup, names?: string[]) => string}
 */
export function distinguisher(all) {
  const varying = varyingNames(all.map(({ params }) => params));
  const files = Object.assign({}, ...all.map((setup) => setup.input_names));
  /** @type {(setup: Setup, names: string[]) => {text: string, value: string}[]} */
  const readings = (setup, names) =>
    names.flatMap((name) =>
      settings({ ...setup, input_names: files }, [name]).map((text) => ({
        text,
        value: setup.params[name],
      })),
    );
  const everyReading = all.flatMap((setup) => readings(setup, varying));
  const ambiguous = new Set(
    [...groupBy(everyReading, ({ text }) => text).values()]
      .filter((alike) => alike.some(({ value }) => value !== alike[0].value))
      .map(([{ text }]) => text),
  );
  return (setup, names = varying) =>
    readings(setup, names)
      .map(({ text, value }) =>
        ambiguous.has(text) ? `${text} (${HASH.test(value) ? shortId(value) : value})` : text,
      )
      .join(" ");
}

/**
 * "cuda/tuned". Given its rivals, only the parts in which they differ.
 * @param {Code} code
 * @param {Code[]} [rivals]
 */
export function codeName(code, rivals) {
  return /** @type {const} */ (["backend", "platform", "variant"])
    .filter((part) => rivals?.some((rival) => rival[part] !== code[part]) ?? part !== "platform")
    .map((part) => code[part])
    .filter(Boolean)
    .join("/");
}

/**
 * Names for series or histories, each with only the settings that vary within its workload.
 * @param {Case[]} cases
 */
export function caseNames(cases) {
  const setups = cases.map(({ problem, execution_params: more }) => ({
    ...problem,
    params: { ...problem.params, ...more },
  }));
  const tellers = new Map(
    Array.from(new Set(setups.map(({ workload }) => workload)), (workload) => [
      workload,
      distinguisher(setups.filter((setup) => setup.workload === workload)),
    ]),
  );
  return setups.map((setup, index) => {
    const { backend, platform, variant } = cases[index];
    return [
      setup.workload,
      tellers.get(setup.workload)?.(setup),
      `(${[backend, platform, variant].filter(Boolean).join("/")})`,
      regimeChoice(setup) && "soak",
    ]
      .filter(Boolean)
      .join(" ");
  });
}
