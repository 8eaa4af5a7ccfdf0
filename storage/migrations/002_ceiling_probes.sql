-- The newest result of each series that probes its device's ceilings. Every result that is read is
-- placed against them, so the figures are kept here, where no record has to be parsed.
CREATE TABLE ceiling_probes (
  device_id      TEXT NOT NULL,
  series_key     TEXT NOT NULL,
  result_id      TEXT NOT NULL,
  workload       TEXT NOT NULL,
  backend        TEXT NOT NULL,
  variant        TEXT NOT NULL,
  precision      TEXT NOT NULL,
  flops_per_byte REAL NOT NULL,
  flops_per_s    REAL NOT NULL,
  PRIMARY KEY (device_id, series_key)
) WITHOUT ROWID;
