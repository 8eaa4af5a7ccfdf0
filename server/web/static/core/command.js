// The benchctl command that runs a job again.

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
 * @param {Words} inputNames
 */
function parameterWords(name, values, inputNames) {
  if (values.every((value) => Object.hasOwn(inputNames, value))) {
    return values.flatMap((hash) => [`--${name}`, inputNames[hash]]);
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
 * @param {Job} job
 * @param {boolean} isRemote whether it ran on another node than the one that serves this page
 */
export function repeatCommand(job, isRemote) {
  const { spec } = job;
  const params = Object.keys(spec.params).sort();
  return [
    ...["benchctl", "submit", job.workload],
    ...params.flatMap((name) => parameterWords(name, spec.params[name].values, spec.input_names)),
    ...option("--node", isRemote && job.node),
    ...option("--device", job.device.name),
    ...option("--backend", spec.backends.join(",")),
    ...option("--platform", spec.platforms.join(",")),
    ...option("--variant", spec.variants.join(",")),
    ...option("--repeat", spec.repeat > 1 && spec.repeat),
    ...option("--timeout", spec.timeout_s && `${spec.timeout_s}s`),
    ...(spec.exclusive ? ["--exclusive"] : []),
    ...(spec.wait_idle ? ["--wait-idle"] : []),
    ...Object.entries(spec.tags).flatMap(([key, value]) => ["--tag", `${key}=${value}`]),
  ]
    .map(quoted)
    .join(" ");
}
