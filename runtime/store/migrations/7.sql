-- Whether every attempt was made by a server that has the operation's recovery. While that is
-- awaited, the run is `running` and `recoveries` is one more than its tries.
ALTER TABLE opgen_runs ADD COLUMN recoverable BIGINT NOT NULL DEFAULT 0;
ALTER TABLE opgen_runs ADD COLUMN recoveries BIGINT NOT NULL DEFAULT 0;
-- Whether such an attempt has set out to enqueue a job.
ALTER TABLE opgen_runs ADD COLUMN has_jobs BIGINT NOT NULL DEFAULT 0;
-- Whether the policy has admitted the task.
ALTER TABLE opgen_runs ADD COLUMN admitted BIGINT NOT NULL DEFAULT 0;
UPDATE opgen_runs SET admitted = 1 WHERE attempt > 0 AND ended_at IS NULL;
-- The call that enqueued the task, and the end of its delay.
ALTER TABLE opgen_runs ADD COLUMN parent TEXT;
ALTER TABLE opgen_runs ADD COLUMN not_before BIGINT;
CREATE INDEX opgen_runs_unknown ON opgen_runs (id) WHERE uncertain = 1 AND ended_at IS NOT NULL;
CREATE INDEX opgen_plans_owner ON opgen_plans (tenant, caller);

-- A task's finished steps, until it ends. A result that could not be kept is null.
CREATE TABLE opgen_steps (
    run_id TEXT NOT NULL,
    name   TEXT NOT NULL,
    result TEXT,
    PRIMARY KEY (run_id, name)
);

-- A hash of each account that was lately erased, by which a handler that still runs for it is refused.
CREATE TABLE opgen_erasures (
    account   TEXT PRIMARY KEY,
    erased_at BIGINT NOT NULL
);

-- Each change of a budget. The caller '' stands for the tenant's own. `reference` is the key of a
-- grant, or the id of the call that was charged or refunded.
CREATE TABLE opgen_ledger (
    tenant     TEXT NOT NULL,
    caller     TEXT NOT NULL,
    number     BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    credits    BIGINT NOT NULL,
    balance    BIGINT NOT NULL,
    reference  TEXT,
    receipt_id TEXT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (tenant, caller, number)
);
CREATE UNIQUE INDEX opgen_ledger_reference ON opgen_ledger (tenant, caller, reference, kind);

ALTER TABLE opgen_budgets ADD COLUMN entries BIGINT NOT NULL DEFAULT 1;
ALTER TABLE opgen_tenant_budgets ADD COLUMN entries BIGINT NOT NULL DEFAULT 1;
INSERT INTO opgen_ledger (tenant, caller, number, kind, credits, balance, created_at)
SELECT tenant, caller, 1, 'opening', credits, credits, {now} FROM opgen_budgets WHERE caller <> ''
UNION ALL
SELECT tenant, '', 1, 'opening', credits, credits, {now} FROM opgen_tenant_budgets;
