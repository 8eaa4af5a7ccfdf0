// The benchctl commands that the dashboard offers.

import { word } from "./format.js";
import { workloadNamed } from "./words.js";

/** @param {string} character */
function escaped(character) {
  const bytes = new TextEncoder().encode(character);
  return Array.from(bytes, (byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("");
}

/**
 * One word of a shell. Control characters are spelt out, since a terminal would act on them.
 * @param {string} text
 */
function quoted(text) {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) {
    return text;
  }
  return /[\p{Cc}\p{Cf}]/u.test(text)
    ? `$'${text.replace(/[\p{Cc}\p{Cf}'\\]/gu, escaped)}'`
    : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string} name
 * @param {string[]} values
 * @param {Job} job
 */
function parameterWords(name, values, { workload, spec: { input_names: inputNames } }) {
  const declared = workloadNamed(workload)?.parameters.find((known) => known.name === name);
  const isFile = declared
    ? word(declared.type) === "file"
    : values.every((value) => Object.hasOwn(inputNames, value));
  if (isFile) {
    // By its hash, since a name may stand for another file wherever this is run.
    return values.flatMap((hash) => {
      const label = Object.hasOwn(inputNames, hash) ? `${inputNames[hash]}@` : "";
      return [`--${name}`, `${label}sha256:${hash}`];
    });
  }
  // A flag splits its value at commas, and takes none if it is true or false.
  return values.every((value) => /^(?!true$|false$)\w[\w.+-]*$/.test(value))
    ? [`--${name}`, values.join(",")]
    : values.flatMap((value) => ["--param", `${name}=${value}`]);
}

/**
 * @param {string} flag
 * @param {string | number | false | undefined} value
 */
function option(flag, value) {
  return value ? [flag, String(value)] : [];
}

/**
 * One job under that suite's name would pass for the node's newest acceptance test.
 * @param {JobSpec} spec
 */
export function isOfAcceptance({ suite }) {
  return /^accept-(quick|standard|long)$/.test(suite);
}

/** @param {JobSpec} spec */
function suiteWords(spec) {
  return spec.suite && !isOfAcceptance(spec)
    ? [
        ...option("--suite-name", spec.suite),
        ...option("--suite-entry", spec.suite_entry),
        ...Object.entries(spec.minimums).flatMap((pair) => ["--suite-minimum", pair.join("=")]),
      ]
    : [];
}

/**
 * The command for every node of the lab.
 * @param {string} command
 * @param {FleetNode[]} nodes
 */
export function onAllNodes(command, nodes) {
  const isHub = nodes.some((node) => !node.local && word(node.state) !== "pushed");
  return isHub ? `${command} --node all` : command;
}

/**
 * The command for one device.
 * @param {string} command
 * @param {{node: string, device: DeviceRef}} owner
 */
export function onDevice(command, { node, device }) {
  return `${command} --node ${quoted(node)} --device ${quoted(device.name)}`;
}

/**
 * @param {Job} job
 * @param {string} node what its node is called now
 */
export function repeatCommand(job, node) {
  const { spec } = job;
  const params = Object.keys(spec.params).sort();
  return [
    ...["benchctl", "submit", job.workload],
    ...params.flatMap((name) => parameterWords(name, spec.params[name].values, job)),
    ...option("--node", node),
    ...option("--device", job.device.name),
    ...option("--backend", spec.backends.join(",")),
    ...option("--platform", spec.platforms.join(",")),
    ...option("--variant", spec.variants.join(",")),
    ...option("--repeat", spec.repeat > 1 && spec.repeat),
    ...suiteWords(spec),
    ...option("--priority", spec.priority),
    ...option("--timeout", spec.timeout_s && `${spec.timeout_s}s`),
    ...(spec.exclusive ? ["--exclusive"] : []),
    ...(spec.wait_idle ? ["--wait-idle"] : []),
    ...Object.entries(spec.tags).flatMap(([key, value]) => ["--tag", `${key}=${value}`]),
  ]
    .map(quoted)
    .join(" ");
}
