-- The last block of log_outline that names the set, so that a search for an old tag begins there.
-- NULL where that is not known.
ALTER TABLE label_sets ADD COLUMN last_block INTEGER;
