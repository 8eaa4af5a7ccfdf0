-- The index of results becomes plain tables. It is filled from the log in the same transaction.

-- Every node that has results here, or is this one, or is in fleet_nodes.
CREATE TABLE known_nodes (
  id         TEXT PRIMARY KEY,
  name       TEXT NOT NULL,
  -- The greatest Result.order among those that came in the order of their measuring.
  last_order INTEGER NOT NULL DEFAULT 0,
  -- Made up for the output of another program.
  is_foreign INTEGER NOT NULL DEFAULT 0,
  is_removed INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
INSERT INTO known_nodes (id, name)
  SELECT node_id, node FROM (SELECT node_id, node, max(newest_seq) FROM series GROUP BY node_id);

DROP TABLE newest_probes;
DROP TABLE ceiling_probes;
DROP TABLE log_outline;
DROP TABLE series_runs;
DROP TABLE series;
DROP TABLE labels;
DROP TABLE label_sets;

-- Each distinct combination of labels. Far fewer exist than results, which name them by id.
CREATE TABLE label_sets (
  id        INTEGER PRIMARY KEY,
  signature TEXT NOT NULL UNIQUE
);
CREATE TABLE labels (
  -- 'field', 'param', 'tag', 'environment', or 'input' for a file's name and its SHA-256
  kind      TEXT NOT NULL,
  name      TEXT NOT NULL,
  value     TEXT NOT NULL,
  label_set INTEGER NOT NULL,
  PRIMARY KEY (kind, name, value, label_set)
) WITHOUT ROWID;

-- Results without a series_key share one row for each device.
CREATE TABLE series (
  id               INTEGER PRIMARY KEY,
  series_key       TEXT NOT NULL,
  problem_key      TEXT NOT NULL,
  node_id          TEXT NOT NULL,
  device_id        TEXT NOT NULL,
  device_name      TEXT NOT NULL,
  device_model     TEXT NOT NULL,
  workload         TEXT NOT NULL,
  backend          TEXT NOT NULL,
  platform         TEXT NOT NULL,
  variant          TEXT NOT NULL,
  precision        TEXT NOT NULL,
  params_id        INTEGER NOT NULL,
  variant_revision INTEGER NOT NULL,
  harness_revision INTEGER NOT NULL,
  metric           TEXT NOT NULL,
  unit             TEXT NOT NULL,
  direction        INTEGER NOT NULL,
  -- Of the result that was stored last.
  newest_seq       INTEGER NOT NULL,
  newest_result_id TEXT NOT NULL,
  -- Of the last record that changed the results that may set a ceiling; 0 if it has none.
  probe_seq        INTEGER NOT NULL,
  UNIQUE (series_key, node_id, device_id)
);
CREATE INDEX series_by_node ON series (node_id, device_id);
CREATE INDEX series_by_device ON series (device_id);

-- What filters test. The three in the middle are label sets. Each index ends in seq implicitly, so
-- a page reads only the newest few entries under each key.
ALTER TABLE results ADD COLUMN series INTEGER;
ALTER TABLE results ADD COLUMN setup INTEGER;
ALTER TABLE results ADD COLUMN occasion INTEGER;
ALTER TABLE results ADD COLUMN environment INTEGER;
ALTER TABLE results ADD COLUMN started_at_us INTEGER;
CREATE INDEX results_by_series ON results (series);
CREATE INDEX results_by_setup ON results (setup);
CREATE INDEX results_by_occasion ON results (occasion);
CREATE INDEX results_by_environment ON results (environment);

-- The same results series by series, with what analyses need: see storage::Run.
CREATE TABLE runs (
  series         INTEGER NOT NULL,
  place          INTEGER NOT NULL,  -- Result.order
  seq            INTEGER NOT NULL,
  setup          INTEGER NOT NULL,
  occasion       INTEGER NOT NULL,
  environment    INTEGER NOT NULL,
  started_at_us  INTEGER NOT NULL,
  traits         INTEGER NOT NULL,
  status         INTEGER NOT NULL,
  value          REAL,
  minimum        REAL,
  failure_cause  INTEGER NOT NULL,
  thermal_share  REAL NOT NULL,
  ecc_errors     INTEGER NOT NULL,
  ecc_total      INTEGER NOT NULL,
  work_per_j     REAL NOT NULL,
  flops_per_s    REAL NOT NULL,
  flops_per_byte REAL NOT NULL,
  time_ci95_low  REAL NOT NULL,
  time_ci95_high REAL NOT NULL,
  PRIMARY KEY (series, place, seq)
) WITHOUT ROWID;

-- The log gains the kinds 'deletion' and 'retagging'. A deleted result keeps its row there, with the
-- kind 'deleted' and a Result that has only overrides_deletion.
CREATE INDEX log_deletions ON log (seq) WHERE kind = 'deletion';
CREATE INDEX job_events_by_result ON job_events (result) WHERE result IS NOT NULL;
CREATE TABLE retagged_results (
  seq    INTEGER PRIMARY KEY REFERENCES results,
  record BLOB NOT NULL  -- a Result with only its id and its present tags
);

-- Records of kinds that this release does not know. They are in the log, for a later one.
ALTER TABLE copy_progress ADD COLUMN unknown INTEGER NOT NULL DEFAULT 0;

-- Baselines are kept by acceptance, so that one can be undone. A series has that of the last.
CREATE TABLE acceptances (id INTEGER PRIMARY KEY);

ALTER TABLE baselines RENAME TO former_baselines;
CREATE TABLE baselines (
  series_key      TEXT NOT NULL,
  node_id         TEXT NOT NULL,
  first_seq       INTEGER NOT NULL,
  last_seq        INTEGER NOT NULL,
  peer_difference REAL NOT NULL,
  forgotten       INTEGER NOT NULL,
  accepted_by     TEXT NOT NULL,
  note            TEXT NOT NULL,
  acceptance      INTEGER NOT NULL,  -- 0 if it was not recorded
  PRIMARY KEY (series_key, node_id, acceptance)
) WITHOUT ROWID;
INSERT INTO baselines SELECT *, 0 FROM former_baselines;
DROP TABLE former_baselines;

-- When each schedule last ran, the verdicts that have been told, and what is yet to be delivered.
CREATE TABLE memos (name TEXT PRIMARY KEY, text TEXT NOT NULL);

-- Jobs that are official on this hub, though not on the nodes that ran them.
CREATE TABLE vouched_jobs (id TEXT PRIMARY KEY) WITHOUT ROWID;


