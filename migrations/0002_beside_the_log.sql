-- The small tables that do not follow from facts.

-- Writes that carried a request id: its digest, the first fact that was recorded, and a digest of the command.
CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    seq BIGINT NOT NULL,
    command TEXT NOT NULL
);

-- Claims on deliveries, and the watchers' heartbeats. Neither is history.
CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    note TEXT NOT NULL
);

CREATE TABLE shares (
    token_hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
