-- Fills the Go Fairway's tables from a generated archive, which is attached as `ours`.
PRAGMA journal_mode = OFF;
BEGIN;
INSERT INTO schema_migrations (version) SELECT value FROM generate_series(1, 18);

CREATE TEMP TABLE fact AS
SELECT substr(subject, instr(subject, ':') + 1) AS id, strftime('%Y-%m-%dT%H:%M:%SZ', at / 1000, 'unixepoch') AS at,
       body ->> 'actor' AS actor, body ->> '$.event.type' AS type, body ->> '$.event.data' AS data
FROM ours.facts ORDER BY seq;

INSERT INTO task_definitions (id, kind, title, role, notes, acceptance_checks, dependencies, priority, review_domains, created_at)
SELECT id, 'task', data ->> 'title', data ->> 'role', data ->> 'notes', data ->> 'acceptance_checks',
       data ->> 'dependencies', data ->> 'priority', data ->> 'review_domains', at
FROM fact WHERE type = 'defined';

-- A stored task is a list, in the order of `stored_as_list` in shared/store/src/index.rs.
INSERT INTO task_state (task_id, status, owner, branch, completed_at, updated_at)
SELECT substr(subject, 6), status, task ->> 2, task ->> 5, task ->> 10, task ->> 9
FROM ours.subjects WHERE task IS NOT NULL;

INSERT INTO task_state_history (task_id, from_status, to_status, to_owner, actor, at)
SELECT id, iif(type = 'claimed', 'todo', data ->> 'from_status'),
       coalesce(data ->> 'to_status', data ->> 'status', 'todo'), data ->> 'role', actor, at
FROM fact WHERE type IN ('defined', 'claimed', 'status_changed');

INSERT INTO task_evidence (task_id, command_text, result, artifact_path, duration_seconds, notes, created_at)
SELECT id, data ->> 'command_text', data ->> 'result', data ->> 'artifact_path', data ->> 'duration_seconds',
       data ->> 'notes', at
FROM fact WHERE type = 'evidence';

INSERT INTO task_checkpoints (task_id, state, summary, created_at)
SELECT id, data ->> 'state', data ->> 'summary', at FROM fact WHERE type = 'checkpoint';

INSERT INTO task_reviews (task_id, reviewer, review_domain, verdict, notes, created_at)
SELECT id, data ->> 'reviewer', data ->> 'domain', data ->> 'verdict', data ->> 'reason', at
FROM fact WHERE type = 'reviewed';

INSERT INTO task_notifications (task_id, domain, provider, state, created_at)
SELECT id, data ->> 'domain', data ->> 'provider', data ->> 'state', at FROM fact WHERE type = 'notified';

INSERT INTO task_handoffs (task_id, from_role, to_role, payload, created_at)
SELECT id, data ->> 'from_role', data ->> 'to_role', data ->> 'payload', at FROM fact WHERE type = 'handoff';

INSERT INTO task_watchers (id, task_id, process, status, result, started_at, finished_at)
SELECT data ->> 'monitor_id', id, 'ci', 'done', 'pass', at, at FROM fact WHERE type = 'monitor_finished';

INSERT INTO agent_sessions (id, role, provider, task_id, status, started_at, last_heartbeat_at, ended_at)
SELECT id, data ->> 'role', 'codex', data ->> 'task_id', 'ended', at, at, at FROM fact WHERE type = 'session_registered';
COMMIT;
