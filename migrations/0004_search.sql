-- The log may hold types of fact that format 3 does not know, and the derived tables are made afresh.

-- Derived too: the words of each task and track, already split and folded, so that both engines find the same.
-- `rowid` is the last fact that changed them.

-- Only on SQLite
CREATE VIRTUAL TABLE search USING fts5 (subject UNINDEXED, title, body, tokenize = 'ascii');

-- Only on Postgres
CREATE TABLE search (
    rowid BIGINT PRIMARY KEY,
    subject TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    words TSVECTOR GENERATED ALWAYS AS (setweight(to_tsvector('simple', title), 'A') || to_tsvector('simple', body)) STORED
);
-- Each search reads all of the pending list, so that is kept short.
CREATE INDEX search_by_word ON search USING GIN (words) WITH (gin_pending_list_limit = 128);
-- Whoever may read or write the other derived tables may do the same with this one.
DO $$ DECLARE given record; BEGIN
    FOR given IN SELECT acl.* FROM pg_class, aclexplode(relacl) AS acl WHERE pg_class.oid = 'links'::regclass LOOP
        EXECUTE format('GRANT %s ON search TO %s', given.privilege_type,
            CASE given.grantee WHEN 0 THEN 'PUBLIC' ELSE given.grantee::regrole::text END);
    END LOOP;
END $$;
