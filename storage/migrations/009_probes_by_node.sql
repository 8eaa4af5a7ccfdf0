-- A device's ceilings come from its own node's probes, whatever another says of the same id.
-- node_id is that of the series.

CREATE TABLE probes_by_node (
  node_id        TEXT NOT NULL,
  device_id      TEXT NOT NULL,
  series_key     TEXT NOT NULL,
  result_id      TEXT NOT NULL,
  workload       TEXT NOT NULL,
  backend        TEXT NOT NULL,
  variant        TEXT NOT NULL,
  precision      TEXT NOT NULL,
  flops_per_byte REAL NOT NULL,
  flops_per_s    REAL NOT NULL,
  PRIMARY KEY (node_id, device_id, series_key)
) WITHOUT ROWID;
INSERT INTO probes_by_node
  SELECT coalesce(
           (SELECT nullif(node_id, '') FROM log WHERE id = p.result_id),
           (SELECT node_id FROM series WHERE series_key = p.series_key AND device_id = p.device_id
            ORDER BY newest_seq DESC),
           ''),
         p.*
  FROM ceiling_probes p;
DROP TABLE ceiling_probes;
ALTER TABLE probes_by_node RENAME TO ceiling_probes;

-- Changes whenever those probes do, so that the ceilings can be kept in memory.
DROP TABLE newest_probes;
CREATE TABLE newest_probes (
  node_id   TEXT NOT NULL,
  device_id TEXT NOT NULL,
  result_id TEXT NOT NULL,
  PRIMARY KEY (node_id, device_id)
) WITHOUT ROWID;
