// The parts of the dashboard that need no browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { repeatCommand } from "../../server/web/static/core/command.js";
import { toCsv } from "../../server/web/static/core/csv.js";
import { bytes, percent, quantity, seconds } from "../../server/web/static/core/format.js";

function jobWith(spec) {
  const defaults = {
    params: {},
    backends: [],
    platforms: [],
    variants: [],
    tags: {},
    input_names: {},
    minimums: {},
  };
  return {
    workload: "nbody",
    node: "rack 7",
    device: { name: "gpu:1" },
    spec: { ...defaults, ...spec },
  };
}

test("figures have three digits and the unit that fits", () => {
  assert.equal(quantity(2.434e12, "FLOP/s"), "2.43 TFLOP/s");
  assert.equal(quantity(999.7e6, "interactions/s"), "1.00 G interactions/s");
  assert.equal(quantity(12, "things/s"), "12.0 things/s");
  assert.equal(seconds(112e-6), "112 µs");
  assert.equal(bytes("1610612736"), "1.5 GiB");
  assert.equal(percent(0.00347), "0.35%");
  assert.equal(percent(0.871), "87%");
});

test("a CSV cell is never a formula, and a number stays one", async () => {
  const cells = ["=A1", "+cmd", "@x", " =A1", "\t1", "-2+3", -0.5, 'a "b", c\nd', undefined];
  const text = await toCsv(cells, { name: (cell) => cell }).text();
  const expected = [
    "name",
    "'=A1",
    "'+cmd",
    "'@x",
    "' =A1",
    `"'\t1"`,
    "'-2+3",
    "-0.5",
    '"a ""b"", c\nd"',
    "",
    "",
  ];
  assert.deepEqual(text.split("\r\n"), expected);
});

test("the command names sweeps, files, the node and the options", () => {
  const job = jobWith({
    params: {
      n: { values: ["64", "128"] },
      save: { values: ["true"] },
      input: { values: ["f00"] },
    },
    input_names: { f00: "my bodies.txt" },
    variants: ["all"],
    repeat: 3,
    priority: -2,
    exclusive: true,
  });
  assert.equal(
    repeatCommand(job, job.node),
    "benchctl submit nbody --input 'my bodies.txt@sha256:f00' --n 64,128 --param save=true " +
      "--node 'rack 7' --device gpu:1 --variant all --repeat 3 --priority -2 --exclusive",
  );
});

test("a shell reads any text in the command back as it was", () => {
  for (const text of ["$(echo x) `echo y` 'z' \"w\" \\", "a\n\x1b[2J'\\\u202eb", "*", "é,ü"]) {
    const command = repeatCommand(jobWith({ tags: { note: text } }), "home");
    assert.doesNotMatch(command, /[\p{Cc}\p{Cf}]/u);
    const script = `benchctl() { printf %s "\${@: -1}"; }; ${command}`;
    assert.equal(execFileSync("bash", ["-c", script], { encoding: "utf8" }), `note=${text}`);
  }
});
