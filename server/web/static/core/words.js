// Parameters and flags in words. The daemon tells their types and their meanings.

import { bytes, regimeChoice, seconds, shortId, varyingNames, word } from "./format.js";

/** @typedef {{workload: string, params: Words, input_names?: Words}} Setup */
/** @typedef {{backend: string, platform?: string, variant: string}} Code */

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
  if (/^[0-9a-f]{64}$/.test(value)) {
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
 * What tells each of them from the others. Files of one name also get the start of their hash.
 * @param {Setup[]} all
 * @returns {(setup: Setup, names?: string[]) => string}
 */
export function distinguisher(all) {
  const varying = varyingNames(all.map(({ params }) => params));
  const files = Object.entries(Object.assign({}, ...all.map((setup) => setup.input_names)));
  const names = Object.fromEntries(
    files.map(([hash, name]) => [
      hash,
      files.some(([other, same]) => same === name && other !== hash)
        ? `${name} (${shortId(hash)})`
        : name,
    ]),
  );
  return (setup, chosen = varying) => settings({ ...setup, input_names: names }, chosen).join(" ");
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
