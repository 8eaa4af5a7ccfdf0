-- Secrets are random and long, so one round of SHA-256 is enough to hide them.
CREATE TABLE tokens (
  id          TEXT NOT NULL UNIQUE,
  secret_hash TEXT NOT NULL UNIQUE,
  record      BLOB NOT NULL  -- a Token
);

CREATE TABLE invites (
  secret_hash TEXT NOT NULL PRIMARY KEY,
  offer       BLOB NOT NULL,  -- the Token that it gives, with the invite's own expiry
  maker_id    TEXT NOT NULL,  -- the token that made it, or '' for a local user
  token_id    TEXT REFERENCES tokens (id)  -- once it is used
) WITHOUT ROWID;
