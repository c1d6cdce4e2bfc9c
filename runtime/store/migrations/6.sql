-- Where the call stands in a trace, and what its handler has last said of its progress.
ALTER TABLE opgen_runs ADD COLUMN trace TEXT;
ALTER TABLE opgen_runs ADD COLUMN progress TEXT;
ALTER TABLE opgen_runs ADD COLUMN changed_at BIGINT;

ALTER TABLE opgen_approvals ADD COLUMN trace TEXT;
ALTER TABLE opgen_approvals ADD COLUMN by_agent BIGINT NOT NULL DEFAULT 0;
-- Whether the caller's host has answered the request to show its link.
ALTER TABLE opgen_approvals ADD COLUMN announced BIGINT NOT NULL DEFAULT 0;

-- What the operator's webhook has yet to take.
CREATE TABLE opgen_events (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    caller     TEXT NOT NULL,
    body       TEXT NOT NULL,
    attempt    BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL
);
CREATE INDEX opgen_events_due ON opgen_events (due_at);
