-- The nodes of which this daemon is the hub.
CREATE TABLE fleet_nodes (
  id        TEXT PRIMARY KEY,
  token     TEXT NOT NULL,  -- the hub's own secret for that node
  endpoint  BLOB NOT NULL,  -- an Endpoint
  record    BLOB NOT NULL,  -- a FleetNode
  devices   BLOB NOT NULL,  -- a ListDevicesResponse
  workloads BLOB NOT NULL   -- a ListWorkloadsResponse
);

-- How far each one's log has been copied. It is written with the records that it counts.
CREATE TABLE copy_progress (
  node_id      TEXT PRIMARY KEY REFERENCES fleet_nodes ON DELETE CASCADE,
  cursor       BLOB NOT NULL,  -- a LogCursor
  copied_at_s  INTEGER NOT NULL,
  refused      INTEGER NOT NULL,
  last_refusal TEXT NOT NULL
);

-- These two have rows for this node as well.
CREATE TABLE node_labels (
  node_id TEXT NOT NULL,
  name    TEXT NOT NULL,
  value   TEXT NOT NULL,
  PRIMARY KEY (node_id, name)
) WITHOUT ROWID;
CREATE TABLE seen_devices (
  node_id         TEXT NOT NULL,
  device_id       TEXT NOT NULL,
  record          BLOB NOT NULL,  -- a Device
  missing_since_s INTEGER,
  PRIMARY KEY (node_id, device_id)
);

-- On a hub this table also holds its nodes' jobs, which node_id tells from its own.
ALTER TABLE jobs ADD COLUMN node TEXT NOT NULL DEFAULT '';
