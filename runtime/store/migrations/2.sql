-- Whatever belongs to a caller belongs to a tenant and a name. The tenant '' is none.

ALTER TABLE opgen_tokens ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_code_tokens ADD COLUMN tenant TEXT NOT NULL DEFAULT '';

ALTER TABLE opgen_budgets RENAME TO opgen_budgets_1;
CREATE TABLE opgen_budgets (
    tenant  TEXT NOT NULL,
    caller  TEXT NOT NULL,
    credits BIGINT NOT NULL CHECK (credits >= 0),
    CONSTRAINT opgen_budgets_owner PRIMARY KEY (tenant, caller)
);
INSERT INTO opgen_budgets SELECT '', caller, credits FROM opgen_budgets_1;
DROP TABLE opgen_budgets_1;

-- Bounds all of a tenant's callers together.
CREATE TABLE opgen_tenant_budgets (
    tenant  TEXT PRIMARY KEY,
    credits BIGINT NOT NULL CHECK (credits >= 0)
);

ALTER TABLE opgen_runs ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
-- The hashes of a run that is not `exact` have the nearest float for each long number.
ALTER TABLE opgen_runs ADD COLUMN exact BIGINT NOT NULL DEFAULT 0;
DROP INDEX opgen_runs_key;
CREATE UNIQUE INDEX opgen_runs_key ON opgen_runs (tenant, caller, call_key);
DROP INDEX opgen_runs_held;
CREATE INDEX opgen_runs_held ON opgen_runs (tenant, caller, held, attempt, id) WHERE held > 0;

ALTER TABLE opgen_plans ADD COLUMN tenant TEXT NOT NULL DEFAULT '';

-- `input_hash` is of the input as a repeat sends it, and `judged_hash` as the policy saw it.
ALTER TABLE opgen_approvals ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_approvals ADD COLUMN judged_hash TEXT NOT NULL DEFAULT '';
UPDATE opgen_approvals SET judged_hash = input_hash;
DROP INDEX opgen_approvals_call;
CREATE INDEX opgen_approvals_call ON opgen_approvals (tenant, caller, input_hash, call_key);
CREATE INDEX opgen_approvals_judged ON opgen_approvals (tenant, caller, judged_hash);
DROP INDEX opgen_approvals_pending;
CREATE INDEX opgen_approvals_pending ON opgen_approvals (tenant, caller, expires_at) WHERE status = 'pending';

-- The owner is beside the signed text, which can't change when it is assigned to a tenant.
ALTER TABLE opgen_receipts ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_receipts ADD COLUMN caller TEXT NOT NULL DEFAULT '';
UPDATE opgen_receipts SET caller = COALESCE({the receipt's caller}, '');
CREATE INDEX opgen_receipts_owner ON opgen_receipts (tenant, caller);

-- Only a file that is not `kept` expires. An application may refer to any that is here already.
ALTER TABLE opgen_artifacts ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_artifacts ADD COLUMN kept BIGINT NOT NULL DEFAULT 1;
DROP INDEX opgen_artifacts_used;
CREATE INDEX opgen_artifacts_unused ON opgen_artifacts (used_at) WHERE kept = 0;
CREATE INDEX opgen_artifacts_owner ON opgen_artifacts (tenant, owner, label, media_type, bytes, sha256);

-- The calls that `made` or `took` a file. One that did `either` has not said which.
ALTER TABLE opgen_artifact_uses RENAME TO opgen_artifact_uses_1;
CREATE TABLE opgen_artifact_uses (
    artifact_id TEXT NOT NULL,
    caller      TEXT NOT NULL,
    operation   TEXT NOT NULL,
    price       BIGINT NOT NULL,
    role        TEXT NOT NULL,
    CONSTRAINT opgen_artifact_uses_call PRIMARY KEY (artifact_id, caller, operation, price, role)
);
INSERT INTO opgen_artifact_uses
SELECT artifact_id, owner, operation, price,
       CASE WHEN operation = 'ops.artifacts.upload' THEN 'made' ELSE 'either' END
FROM opgen_artifact_uses_1 JOIN opgen_artifacts ON opgen_artifacts.id = artifact_id;
DROP TABLE opgen_artifact_uses_1;

-- What each caller's files take of its quota. A file counts as 4096 bytes at least.
CREATE TABLE opgen_storage (
    tenant TEXT NOT NULL,
    caller TEXT NOT NULL,
    bytes  BIGINT NOT NULL,
    PRIMARY KEY (tenant, caller)
);
INSERT INTO opgen_storage
SELECT '', owner, SUM(CASE WHEN bytes > 4096 THEN bytes ELSE 4096 END) FROM opgen_artifacts GROUP BY owner;

-- A blob that is being written holds `bytes` of its owner's quota.
ALTER TABLE opgen_loose_blobs ADD COLUMN tenant TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_loose_blobs ADD COLUMN caller TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_loose_blobs ADD COLUMN bytes BIGINT NOT NULL DEFAULT 0;

-- Each operation's scopes as a server last had them, for what outlives its record.
CREATE TABLE opgen_scopes (
    operation TEXT PRIMARY KEY,
    scopes    TEXT NOT NULL
);
