// A real NVIDIA H200: what its CUDA worker said of it, and half a minute of its results. Only what
// identified the machine was replaced.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

import { Daemon } from "./daemon.js";

const read = (name) => readFileSync(new URL(`../data/${name}`, import.meta.url));

export const GPU = JSON.parse(read("h200-device.json"));
export const GPU_RESULTS = String(gunzipSync(read("h200-results.jsonl.gz")))
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));

// It has that GPU, by a worker that only describes it; the CPU's worker declares the workloads.
export function daemonWithGpu(build) {
  const daemon = new Daemon(build, ["--no-auth", "--node-name", "gpu-node"]);
  const description = { protocol_version: 1, backend: "cuda", harness_revision: 2, devices: [GPU] };
  const answer = daemon.write("description.json", `${JSON.stringify({ description })}\n`);
  daemon.write("workers/benchd-worker-cuda", `#!/bin/sh\ncat "${answer}" >&3\n`);
  const cpuWorker = join(build, "libexec/benchd/benchd-worker-cpu");
  daemon.write("workers/benchd-worker-cpu", `#!/bin/sh\nexec "${cpuWorker}" "$@"\n`);
  daemon.write("benchd.toml", `worker_dirs = ["${daemon.directory}/workers"]`);
  return daemon;
}

// As that daemon's own, and as if the last had just ended.
export async function importGpuResults(daemon, changes = {}) {
  const { id } = await daemon.home();
  const lateMs = Date.now() - 5000 - Date.parse(GPU_RESULTS.at(-1).started_at);
  await daemon.import(
    GPU_RESULTS.map((result) => ({
      ...result,
      ...changes,
      node_id: id,
      order: undefined,
      started_at: new Date(Date.parse(result.started_at) + lateMs).toISOString(),
    })),
  );
}
