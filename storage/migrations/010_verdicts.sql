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

-- Jobs that are official on this hub, though not on the nodes that ran them.
CREATE TABLE vouched_jobs (id TEXT PRIMARY KEY) WITHOUT ROWID;
