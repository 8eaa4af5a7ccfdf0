// The parts of the HTTP API's replies that the dashboard reads. proto/benchd/v1 explains them.

type Words = Record<string, string>;
type Query = Record<string, string | number | boolean | undefined>;
type Child = Node | string | number | false | undefined | Child[];
type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

interface DeviceRef {
  id: string;
  name: string;
  model: string;
}

interface Device extends DeviceRef {
  kind: string;
  node: string;
  state: string;
  unavailable_reason: string;
  pci_address: string;
  backends: { name: string; platform: string; driver_version: string; precisions: string[] }[];
  spec?: {
    compute_units?: number;
    clock_hz?: number;
    memory_bytes?: string;
    architecture?: string;
    memory_clock_hz?: number;
    memory_bus_bits?: number;
    ecc_enabled?: boolean;
    cache_bytes: Words;
  };
}

interface FleetNode {
  id: string;
  name: string;
  state: string;
  local: boolean;
  last_contact?: string;
  labels: Words;
  devices: Device[];
  missing_devices: { device: Device; since: string }[];
  queued_jobs: number;
  running_jobs: number;
  error: string;
  warnings: string[];
}

interface JobSpec {
  params: Record<string, { values: string[] }>;
  backends: string[];
  platforms: string[];
  variants: string[];
  repeat: number;
  exclusive: boolean;
  wait_idle: boolean;
  timeout_s?: number;
  tags: Words;
  input_names: Words;
  suite: string;
}

interface Job {
  id: string;
  state: string;
  node: string;
  node_id: string;
  device: DeviceRef;
  workload: string;
  spec: JobSpec;
  submitted_by: string;
  submitted_at: string;
  started_at?: string;
  finished_at?: string;
  case_count: number;
  result_count: number;
  error: string;
  jobs_ahead?: number;
}

interface Timing {
  median_s: number;
  min_s: number;
  ci95_low_s?: number;
  ci95_high_s?: number;
  sample_count: number;
}

interface TimelinePoint {
  time_s: number;
  rate?: number;
  temperature_c?: number;
  power_w?: number;
  clock_hz?: number;
}

interface Telemetry {
  clock_hz?: number;
  memory_clock_hz?: number;
  power_w?: number;
  power_limit_w?: number;
  temperature_c?: number;
  throttle_reasons: string[];
  corrected_ecc_errors?: number;
  uncorrected_ecc_errors?: number;
  energy_j?: number;
  work_per_j?: number;
  other_processes?: number;
  foreign_cpu_share?: number;
  stolen_cpu_share?: number;
}

interface Result {
  id: string;
  job_id: string;
  node: string;
  device?: DeviceRef;
  workload: string;
  backend: string;
  platform: string;
  variant: string;
  params: Words;
  problem_key: string;
  series_key: string;
  started_at?: string;
  status: string;
  error: string;
  flags: string[];
  tags: Words;
  environment: Words;
  details: Words;
  outputs: Record<string, number>;
  timing?: Timing;
  validation?: { checks: { name: string; error?: number; tolerance: number; passed: boolean }[] };
  work?: { probes_ceilings: boolean };
  headline?: { metric: string; unit: string; value: number };
  roofline?: { share: number; bound: string; level: string };
  telemetry?: Telemetry;
  samples?: { seconds: number[] };
  timeline?: { points: TimelinePoint[] };
}

interface JobEvent {
  current_case?: { index: number; backend: string; variant: string };
  job?: Job;
  result?: Result;
  progress?: { stage: string; fraction: number };
  samples?: { seconds: number[] };
  timeline_point?: TimelinePoint;
}

interface Problem {
  problem_key: string;
  workload: string;
  params: Words;
  metric: string;
  unit: string;
  direction: string;
  regime?: string;
}

interface Contender {
  node: string;
  device: DeviceRef;
  backend: string;
  variant: string;
  series_key: string;
  result_id: string;
  run_count: number;
  value: number;
  ci95_low?: number;
  ci95_high?: number;
  ratio: number;
  roofline_share?: number;
  significant?: boolean;
  flags: string[];
  verdict?: string;
  needs_attention?: boolean;
}

interface Ranking {
  problem: Problem;
  contenders: Contender[];
  device_count: number;
}

interface Finding {
  verdict: string;
  reason: string;
  change?: number;
  began_at?: string;
  peer_differences: { name: string; before: string; after: string }[];
  environment_changes: { name: string; before: string; after: string }[];
}

interface SeriesVerdict extends Finding {
  series_key: string;
  problem: Problem;
  backend: string;
  variant: string;
  execution_params?: Words;
  run_count: number;
  value?: number;
}

interface DeviceVerdict extends Finding {
  node: string;
  node_id: string;
  device: DeviceRef;
  needs_attention: boolean;
  last_run_at?: string;
  series: SeriesVerdict[];
}

interface SeriesRow {
  time: string;
  value: number;
  unit: string;
  result_id: string;
  driver_version: string;
  regime?: string;
}

interface RooflinePoint {
  result_id: string;
  workload: string;
  backend: string;
  variant: string;
  precision: string;
  unit: string;
  flops_per_byte: number;
  flops_per_s: number;
  share?: number;
  bound: string;
  level: string;
  params: Words;
  is_best: boolean;
}

interface MemoryLevel {
  level: string;
  bytes_per_s: number;
  latency_s?: number;
  size_bytes?: string;
  claimed_bytes?: string;
  core_size_bytes?: string;
  claimed_core_bytes?: string;
}

interface MemoryPoint {
  result_id: string;
  working_set_bytes: string;
  level: string;
  bytes_per_s?: number;
  latency_s?: number;
}

interface Roofline {
  bytes_per_s?: number;
  peak_bytes_per_s?: number;
  ceilings: {
    precision: string;
    unit: string;
    clock_hz?: number;
    flops_per_s: number;
    ridge_flops_per_byte: number;
    peak_flops_per_s?: number;
  }[];
  bandwidths: MemoryLevel[];
  memory_curve: MemoryPoint[];
  curve: RooflinePoint[];
  points: RooflinePoint[];
}

// By route. A trailing slash stands for an id.
interface Replies {
  nodes: { nodes: FleetNode[] };
  jobs: { jobs: Job[]; next_page_token: string };
  "jobs/": { job: Job; log: string };
  results: { results: Result[]; next_page_token: string };
  "results/": { result: Result };
  series: { rows: SeriesRow[]; next_page_token: string };
  compare: { rankings: Ranking[]; notes: string[] };
  check: { devices: DeviceVerdict[]; notes: string[] };
  roofline: { rooflines: Roofline[] };
}

// Defined by chart.min.js.
declare const Chart: typeof import("chart.js").Chart;
