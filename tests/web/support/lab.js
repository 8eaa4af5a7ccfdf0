// Made-up results: thirty nights of a suite on a small mixed lab, in which one GPU slows down.

import { createHash } from "node:crypto";

export const HOSTILE = `=1+1,"<img src=x onerror=alert(1)></script>`;
export const NIGHTS = 30;
const SLOWDOWN_NIGHT = 22;

// The UUIDs of the fake worker's GPUs. They are not NVIDIA's, so the daemon derives ids from them.
const STEADY_GPU = "aaaaaaaa-0000-0000-0000-000000000000";
const SLOWED_GPU = "bbbbbbbb-0000-0000-0000-000000000000";
const ABSENT_GPU = "cccccccc-0000-0000-0000-000000000000";

const MACHINES = [
  { device: { id: STEADY_GPU, name: "gpu:0", model: "Fake GPU" }, flops: 60e12, bytes: 3e12 },
  { device: { id: SLOWED_GPU, name: "gpu:1", model: "Fake GPU" }, flops: 59e12, bytes: 2.95e12 },
  {
    device: { id: ABSENT_GPU, name: "gpu:0", model: HOSTILE },
    node: HOSTILE,
    flops: 15e12,
    bytes: 0.75e12,
  },
];

// `share` is how much of the roof it reaches at its intensity.
const PROBLEMS = [
  { workload: "mixbench", params: { iterations: "0" }, intensity: 0.25, share: 1 },
  { workload: "mixbench", params: { iterations: "256" }, intensity: 128, share: 1 },
  { workload: "gemm", params: { size: "2048" }, intensity: 340, share: 0.8 },
  { workload: "gemm", params: { size: "512" }, intensity: 85, share: 0.5 },
  { workload: "spmv", params: { matrix: HOSTILE }, intensity: 0.5, share: 0.85 },
];

function digest(digits, ...parts) {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, digits);
}

function nightlyResult(home, machine, problem, night) {
  const { device } = machine;
  const id = digest(32, device.id, problem, night);
  const isLate = device.id === SLOWED_GPU && night >= SLOWDOWN_NIGHT;
  const noise = 1 + 0.008 * (parseInt(id.slice(0, 2), 16) / 255 - 0.5);
  const rate =
    Math.min(machine.flops, problem.intensity * machine.bytes) *
    problem.share *
    noise *
    (isLate ? 0.8 : 1);
  const time = 1e9 / rate;
  return {
    id,
    job_id: digest(32, "job", id),
    request_id: `night-${night}`,
    node: machine.node ?? home.name,
    node_id: machine.node ? digest(32, machine.node) : home.id,
    device,
    workload: problem.workload,
    backend: "fake",
    variant: "tuned",
    params: { ...problem.params, precision: "fp32" },
    problem_key: digest(16, problem),
    series_key: digest(16, problem, device.id),
    suite: "nightly",
    suite_entry: problem.workload,
    started_at: new Date(Date.now() - (NIGHTS - night - 0.9) * 86_400_000).toISOString(),
    status: "RESULT_STATUS_OK",
    environment: { driver_version: isLate ? "2.0" : "1.0" },
    timing: { median_s: time, min_s: 0.99 * time, sample_count: 3, batch_size: 1 },
    samples: { seconds: [0.99 * time, time, 1.01 * time] },
    metrics: { flops_per_s: rate },
    headline: {
      metric: "flops_per_s",
      unit: "FLOP/s",
      direction: "DIRECTION_HIGHER_IS_BETTER",
      value: rate,
    },
    work: {
      operations: 1e9,
      bytes: 1e9 / problem.intensity,
      unit: "COMPUTE_UNIT_VECTOR",
      probes_ceilings: problem.workload === "mixbench",
    },
    validation: { checks: [{ name: "answer", error: 1e-7, tolerance: 1e-5, passed: true }] },
    telemetry: { window_s: 2, power_w: 412, temperature_c: 61, clock_hz: 1.98e9 },
    timeline: { points: [1, 2].map((second) => ({ time_s: second, power_w: 410 + second })) },
  };
}

// Probes of the matrix units and of two caches, as the steady GPU might give them.
export function wholeDeviceResults(home) {
  const probe = (workload, params, work, details = {}) => ({
    ...nightlyResult(home, MACHINES[0], { workload, params, intensity: 1, share: 1 }, NIGHTS - 1),
    suite: "",
    suite_entry: "",
    timing: { median_s: 1 },
    details,
    work: { probes_ceilings: true, ...work },
  });
  const sweep = [1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => {
    const size = 2048 * 4 ** power;
    const level = Number(power > 3) + Number(power > 6);
    const claims = { L1_bytes: `${2 ** 18}`, L2_bytes: `${2 ** 24}` };
    return [{ bytes: [30e12, 6e12, 3e12][level] }, { dependent_loads: [5e7, 7e6, 3e6][level] }].map(
      (work) =>
        probe(
          "cache",
          { of: JSON.stringify([size, work]) },
          { ...work, working_set_bytes: size },
          claims,
        ),
    );
  });
  return [
    probe("tensor", {}, { operations: 900e12, bytes: 1e6, unit: "COMPUTE_UNIT_MATRIX" }),
    ...sweep,
  ];
}

// `home` is the node that the daemon is.
export function labResults(home) {
  return Array.from({ length: NIGHTS }, (_, night) =>
    MACHINES.flatMap((machine) =>
      PROBLEMS.map((problem) => nightlyResult(home, machine, problem, night)),
    ),
  ).flat();
}

// Runs of one series of the steady GPU, with these rates. One without a rate was wrong.
export function runsOf(
  home,
  workload,
  rates,
  { daysAgo = 0, stepS = 1, params = {}, ...rest } = {},
) {
  const problem = { workload, params, intensity: 1, share: 1 };
  return rates.map((value, index) => {
    const { headline, timing, metrics, samples, work, ...base } = nightlyResult(
      home,
      MACHINES[0],
      problem,
      0,
    );
    const secondsAgo = 86_400 * daysAgo + stepS * (rates.length - index);
    const outcome = value
      ? {
          timing,
          work,
          samples,
          metrics: { ...metrics, flops_per_s: value },
          headline: { ...headline, value },
        }
      : { status: "RESULT_STATUS_INVALID", error: "the answer is wrong" };
    return {
      ...base,
      id: digest(32, problem, index, daysAgo, rest),
      request_id: digest(8, index, daysAgo, rest),
      started_at: new Date(Date.now() - 1000 * secondsAgo).toISOString(),
      ...outcome,
      ...rest,
    };
  });
}
