-- Every BLOB is a serialised message of benchd.v1. The columns beside it exist to be searched.

CREATE TABLE this_node (id TEXT NOT NULL);
INSERT INTO this_node VALUES (lower(hex(randomblob(16))));

-- Results and finished jobs, only ever appended to.
CREATE TABLE log (
  seq     INTEGER PRIMARY KEY AUTOINCREMENT,
  id      TEXT NOT NULL UNIQUE,
  kind    TEXT NOT NULL,  -- 'result': a Result without samples and trace; 'job': a Job
  node_id TEXT NOT NULL,
  record  BLOB NOT NULL
);

-- Each index ends in seq implicitly, so a filtered page needs no sorting.
CREATE TABLE results (
  seq           INTEGER PRIMARY KEY REFERENCES log,
  job_id        TEXT NOT NULL,
  node          TEXT NOT NULL,
  node_id       TEXT NOT NULL,
  device_id     TEXT NOT NULL,
  device_name   TEXT NOT NULL,
  workload      TEXT NOT NULL,
  backend       TEXT NOT NULL,
  platform      TEXT NOT NULL,
  variant       TEXT NOT NULL,
  status        INTEGER NOT NULL,
  started_at_us INTEGER NOT NULL,
  problem_key   TEXT NOT NULL,
  series_key    TEXT NOT NULL
);
CREATE INDEX results_by_job ON results (job_id);
CREATE INDEX results_by_node ON results (node_id);
CREATE INDEX results_by_device ON results (device_id);
CREATE INDEX results_by_workload ON results (workload);
CREATE INDEX results_by_problem ON results (problem_key);
CREATE INDEX results_by_series ON results (series_key);

CREATE TABLE result_samples (
  seq    INTEGER PRIMARY KEY REFERENCES results,
  record BLOB NOT NULL  -- a Result with only its samples and trace
);

-- Each distinct parameter value and tag, and the results that carry it.
CREATE TABLE labels (
  id    INTEGER PRIMARY KEY,
  kind  TEXT NOT NULL,  -- 'param' or 'tag'
  name  TEXT NOT NULL,
  value TEXT NOT NULL,
  uses  INTEGER NOT NULL,
  UNIQUE (kind, name, value)
);
CREATE TABLE result_labels (
  label INTEGER NOT NULL REFERENCES labels,
  seq   INTEGER NOT NULL REFERENCES results,
  PRIMARY KEY (label, seq)
) WITHOUT ROWID;

CREATE TABLE jobs (
  seq          INTEGER PRIMARY KEY,
  id           TEXT NOT NULL UNIQUE,
  node_id      TEXT NOT NULL,
  state        INTEGER NOT NULL,
  workload     TEXT NOT NULL,
  submitted_by TEXT NOT NULL,
  request_id   TEXT NOT NULL,
  result_count INTEGER NOT NULL DEFAULT 0,
  event_count  INTEGER NOT NULL DEFAULT 0,
  record       BLOB NOT NULL  -- the Job at its last change of state
);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_by_request ON jobs (request_id, submitted_by);

-- What the reply to a submission said beside its jobs, so that a retry gets the same.
CREATE TABLE submission_notes (
  first_job INTEGER NOT NULL REFERENCES jobs,
  position  INTEGER NOT NULL,
  note      TEXT NOT NULL,
  PRIMARY KEY (first_job, position)
) WITHOUT ROWID;

-- One repetition of a job that has not ended yet.
CREATE TABLE job_cases (
  job      INTEGER NOT NULL REFERENCES jobs,
  position INTEGER NOT NULL,
  backend  TEXT NOT NULL,
  platform TEXT NOT NULL,
  record   BLOB NOT NULL,  -- a Case
  PRIMARY KEY (job, position)
) WITHOUT ROWID;

-- An event is a change of state or a result.
CREATE TABLE job_events (
  job      INTEGER NOT NULL REFERENCES jobs,
  sequence INTEGER NOT NULL,
  result   INTEGER REFERENCES results,
  state    BLOB,  -- a Job
  PRIMARY KEY (job, sequence)
);

-- What a job's workers printed.
CREATE TABLE job_output (
  job  INTEGER PRIMARY KEY REFERENCES jobs,
  text TEXT NOT NULL
);
