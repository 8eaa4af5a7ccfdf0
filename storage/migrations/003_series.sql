-- Results are indexed anew, from their records, when the database is next opened. The BLOBs here
-- are arrays of the structs named, not messages.

DROP TABLE result_labels;
DROP TABLE labels;
DROP INDEX results_by_node;
DROP INDEX results_by_device;
DROP INDEX results_by_workload;
DROP INDEX results_by_problem;
DROP INDEX results_by_series;
ALTER TABLE results DROP COLUMN node;
ALTER TABLE results DROP COLUMN node_id;
ALTER TABLE results DROP COLUMN device_id;
ALTER TABLE results DROP COLUMN device_name;
ALTER TABLE results DROP COLUMN workload;
ALTER TABLE results DROP COLUMN backend;
ALTER TABLE results DROP COLUMN platform;
ALTER TABLE results DROP COLUMN variant;
ALTER TABLE results DROP COLUMN status;
ALTER TABLE results DROP COLUMN started_at_us;
ALTER TABLE results DROP COLUMN problem_key;
ALTER TABLE results DROP COLUMN series_key;
ALTER TABLE results ADD COLUMN request_id TEXT NOT NULL DEFAULT '';
CREATE INDEX results_by_request ON results (request_id);

-- Every name that a node has had.
CREATE TABLE node_names (
  name    TEXT NOT NULL,
  node_id TEXT NOT NULL,
  PRIMARY KEY (name, node_id)
) WITHOUT ROWID;

-- Each distinct combination of labels. Far fewer exist than results, which name them by id.
CREATE TABLE label_sets (
  id        INTEGER PRIMARY KEY,
  signature TEXT NOT NULL UNIQUE
);
CREATE TABLE labels (
  kind      TEXT NOT NULL,  -- 'field', 'param' or 'tag'
  name      TEXT NOT NULL,
  value     TEXT NOT NULL,
  label_set INTEGER NOT NULL REFERENCES label_sets,
  PRIMARY KEY (kind, name, value, label_set)
) WITHOUT ROWID;

-- Results without a series_key share one row for each device.
CREATE TABLE series (
  id               INTEGER PRIMARY KEY,
  series_key       TEXT NOT NULL,
  problem_key      TEXT NOT NULL,
  node             TEXT NOT NULL,
  node_id          TEXT NOT NULL,
  device_id        TEXT NOT NULL,
  device_name      TEXT NOT NULL,
  device_model     TEXT NOT NULL,
  workload         TEXT NOT NULL,
  backend          TEXT NOT NULL,
  platform         TEXT NOT NULL,
  variant          TEXT NOT NULL,
  precision        TEXT NOT NULL,
  params_id        INTEGER NOT NULL REFERENCES label_sets,
  variant_revision INTEGER NOT NULL,
  harness_revision INTEGER NOT NULL,
  metric           TEXT NOT NULL DEFAULT '',
  unit             TEXT NOT NULL DEFAULT '',
  direction        INTEGER NOT NULL DEFAULT 0,
  run_count        INTEGER NOT NULL DEFAULT 0,
  newest_seq       INTEGER NOT NULL DEFAULT 0,
  newest_result_id TEXT NOT NULL DEFAULT '',
  oldest_seq       INTEGER NOT NULL,
  UNIQUE (series_key, node_id, device_id)
);
CREATE INDEX series_by_node ON series (node_id);
CREATE INDEX series_by_device ON series (device_id);

-- The history of each series, a few runs to a row.
CREATE TABLE series_runs (
  id        INTEGER PRIMARY KEY,
  series    INTEGER NOT NULL REFERENCES series,
  first_seq INTEGER NOT NULL,
  runs      BLOB NOT NULL,  -- Run
  UNIQUE (series, first_seq)
);

-- All that filters test, for a page's worth of consecutive places in the log. Scanning this serves
-- every combination of filters, and appending to it touches one page, where an index for each filter
-- would touch one each.
CREATE TABLE log_outline (
  block       INTEGER PRIMARY KEY,
  earliest_us INTEGER NOT NULL,
  latest_us   INTEGER NOT NULL,
  entries     BLOB NOT NULL  -- OutlineEntry; zeros stand for a job
);
CREATE INDEX log_outline_times ON log_outline (block, earliest_us, latest_us);

-- Changes whenever a device's ceiling_probes do, so that its ceilings can be kept in memory.
CREATE TABLE newest_probes (
  device_id TEXT PRIMARY KEY,
  result_id TEXT NOT NULL
) WITHOUT ROWID;
