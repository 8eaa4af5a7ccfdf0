-- What `benchctl baseline accept` last settled for each series. Both seqs are places in the log.
CREATE TABLE baselines (
  series_key      TEXT NOT NULL,
  node_id         TEXT NOT NULL,
  first_seq       INTEGER NOT NULL,
  last_seq        INTEGER NOT NULL,
  peer_difference REAL NOT NULL,
  forgotten       INTEGER NOT NULL,
  accepted_by     TEXT NOT NULL,
  note            TEXT NOT NULL,
  PRIMARY KEY (series_key, node_id)
) WITHOUT ROWID;
