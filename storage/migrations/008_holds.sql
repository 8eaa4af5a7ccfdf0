-- While there is a row here, no job starts.
CREATE TABLE holds (
  seq           INTEGER PRIMARY KEY,
  name          TEXT NOT NULL UNIQUE,
  created_by    TEXT NOT NULL,
  created_at_us INTEGER NOT NULL
);
