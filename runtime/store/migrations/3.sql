-- Attempts that were not the task's fault, and the processes that have died under it in a row.
ALTER TABLE opgen_runs ADD COLUMN spared BIGINT NOT NULL DEFAULT 0;
ALTER TABLE opgen_runs ADD COLUMN deaths BIGINT NOT NULL DEFAULT 0;
-- Why the running attempt is spared if its process dies.
ALTER TABLE opgen_runs ADD COLUMN excuse TEXT NOT NULL DEFAULT 'none';

-- Each caller's queue.
CREATE INDEX opgen_runs_queued ON opgen_runs (tenant, caller, due_at) WHERE status = 'queued';

CREATE INDEX opgen_approvals_inbox ON opgen_approvals (tenant, created_at, id) WHERE status = 'pending';
