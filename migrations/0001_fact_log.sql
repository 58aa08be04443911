-- Runs on SQLite and Postgres alike. Times are milliseconds since 1970 in UTC.

-- The record. `body` is the whole fact as JSON; the other columns only index it.
CREATE TABLE facts (
    seq BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    subject TEXT NOT NULL,
    session TEXT,
    body TEXT NOT NULL
);
CREATE INDEX facts_by_subject ON facts (subject, seq);
CREATE INDEX facts_by_time ON facts (at);
CREATE INDEX facts_by_session ON facts (session, seq) WHERE session IS NOT NULL;

-- Derived from facts, in the transaction that appends them: one row per task, track and party.
CREATE TABLE subjects (
    subject TEXT PRIMARY KEY,
    -- 1 for a track in use or a task with loose ends, 2 for what bears on every subject, 3 for any other
    -- party that is present; otherwise 0.
    live BIGINT NOT NULL,
    -- Earlier facts no longer bear on its state.
    replay_from BIGINT NOT NULL,
    status TEXT,
    updated_at BIGINT NOT NULL,
    task TEXT
);
CREATE INDEX subjects_by_status ON subjects (status, updated_at, subject) WHERE status IS NOT NULL;
CREATE INDEX subjects_live ON subjects (live) WHERE live > 0;

-- Derived too: who refers to whom, for look-ups against the direction of the reference.
CREATE TABLE links (
    source TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (source, kind, target)
);
CREATE INDEX links_by_target ON links (target, kind);
