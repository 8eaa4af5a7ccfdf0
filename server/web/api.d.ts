// The parts of the HTTP API's replies that the dashboard reads. proto/benchd/v1 explains them.

type Words = Record<string, string>;
type Query = Record<string, string | number | boolean | undefined>;
type Child = Node | string | number | false | undefined | Child[];
type Tone = "good" | "bad" | "warn" | "busy" | "quiet";

interface Fact {
  name: string;
  text: string;
  meaning: string;
}

interface Workload {
  name: string;
  baseline_variant: string;
  metrics: { unit: string }[];
  parameters: { name: string; type: string }[];
}

interface DeviceRef {
  id: string;
  name: string;
  model: string;
}

interface Device extends DeviceRef {
  node: string;
  state: string;
  unavailable_reason: string;
  spec?: { memory_bytes?: string; architecture?: string };
  counters?: { read_at?: string };
  words?: { specification: Fact[]; counters: Fact[] };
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
  priority: number;
  suite: string;
  suite_entry: string;
  minimums: Record<string, number>;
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

interface ResultWords {
  trust: string;
  label: string;
  sentence: string;
  flags: Fact[];
  settings: Fact[];
  metrics: Fact[];
  choices: Fact[];
  telemetry: Fact[];
  environment: Fact[];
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
  input_names: Words;
  regime: string;
  words: ResultWords;
  timing?: Timing;
  validation?: { checks: { name: string; error?: number; tolerance: number; passed: boolean }[] };
  work?: { probes_ceilings: boolean };
  headline?: { metric: string; unit: string; value: number };
  roofline?: { share: number; bound: string; level: string };
  telemetry?: { counters_after?: { read_at?: string } };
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
  input_names: Words;
  regime?: string;
}

interface Case {
  problem: Problem;
  backend: string;
  platform: string;
  variant: string;
  execution_params: Words;
}

interface SeriesSummary extends Case {
  series_key: string;
  device: DeviceRef;
  variant_revision: number;
  last_run_at?: string;
}

interface Contender {
  node: string;
  node_id: string;
  platform: string;
  execution_params: Words;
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
  verdict: string;
  verdict_reason: string;
  needs_attention: boolean;
  unconfirmed_drop: boolean;
  last_run_at: string;
  later_invalid_count: number;
}

interface Ranking {
  problem: Problem;
  contenders: Contender[];
  device_count: number;
}

interface Change {
  name: string;
  before: string;
  after: string;
}

interface Finding {
  needs_attention: boolean;
  unconfirmed_drop: boolean;
  verdict: string;
  reason: string;
  change?: number;
  began_at?: string;
  peer_differences: Change[];
  environment_changes: Change[];
}

interface SeriesVerdict extends Finding, Case {
  series_key: string;
  run_count: number;
  value?: number;
}

interface DeviceVerdict extends Finding {
  node: string;
  node_id: string;
  device: DeviceRef;
  last_run_at?: string;
  series: SeriesVerdict[];
}

interface SeriesRow {
  time: string;
  status: string;
  error: string;
  value?: number;
  unit: string;
  result_id: string;
  driver_version: string;
  regime?: string;
}

interface TagPoint {
  label: string;
  started_at: string;
  result_id: string;
  run_count: number;
  value?: number;
  ci95_low?: number;
  ci95_high?: number;
  invalid_count: number;
  ratio?: number;
  verdict: string;
  environment_changes: Change[];
}

interface TagHistory extends Case {
  node: string;
  device: DeviceRef;
  points: TagPoint[];
  point_count: number;
}

interface AcceptanceCheck {
  name: string;
  device?: DeviceRef;
  outcome: string;
  finding: string;
  remedy: string;
  result_id: string;
  command: string;
}

interface Acceptance {
  node: string;
  node_id: string;
  request_id: string;
  level: string;
  outcome: string;
  summary: string;
  started_at?: string;
  expected: string;
  checks: AcceptanceCheck[];
  results: Result[];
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
  "results/": { result: Result; job_known?: boolean };
  series: { rows: SeriesRow[]; next_page_token: string };
  compare: { rankings: Ranking[]; ranking_count: number; notes: string[] };
  check: { devices: DeviceVerdict[]; notes: string[] };
  devices: { devices: Device[] };
  workloads: { workloads: Workload[] };
  glossary: { flags: Record<string, Fact> };
  revision: { revision: string };
  contents: { workloads: string[]; suites: string[]; tags: string[] };
  "contents/series": { series: SeriesSummary[]; series_count: number };
  history: { histories: TagHistory[]; notes: string[] };
  acceptance: { nodes: Acceptance[] };
  roofline: { rooflines: Roofline[] };
}

// Defined by chart.min.js.
declare const Chart: typeof import("chart.js").Chart;
