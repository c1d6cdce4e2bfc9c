-- What the lists filter by. A receipt's `status` is its outcome, until another corrects it.
ALTER TABLE opgen_receipts ADD COLUMN operation TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_receipts ADD COLUMN status TEXT NOT NULL DEFAULT '';
ALTER TABLE opgen_receipts ADD COLUMN price BIGINT NOT NULL DEFAULT 0;
ALTER TABLE opgen_receipts ADD COLUMN approval_id TEXT;
ALTER TABLE opgen_receipts ADD COLUMN corrected_by TEXT;
UPDATE opgen_receipts SET
    operation = COALESCE({the receipt's operation}, ''),
    status = COALESCE({the receipt's outcome}, ''),
    price = COALESCE(CAST({the receipt's price} AS BIGINT), 0);
UPDATE opgen_receipts SET status = 'corrected', corrected_by = correction.id
FROM (SELECT id, {the receipt's corrects} AS corrects FROM opgen_receipts) correction
WHERE correction.corrects = opgen_receipts.id;
UPDATE opgen_receipts SET approval_id = run.approval_id
FROM opgen_runs run WHERE run.receipt_id = opgen_receipts.id AND run.approval_id IS NOT NULL;

ALTER TABLE opgen_approvals ADD COLUMN reason TEXT;
ALTER TABLE opgen_approvals ADD COLUMN decided_at BIGINT;
ALTER TABLE opgen_approvals ADD COLUMN receipt_id TEXT;
UPDATE opgen_approvals SET receipt_id = run.receipt_id
FROM opgen_runs run WHERE run.approval_id = opgen_approvals.id AND run.receipt_id IS NOT NULL;

-- A plan that is here already counts as prepared an hour before it expires.
ALTER TABLE opgen_plans ADD COLUMN created_at BIGINT NOT NULL DEFAULT 0;
UPDATE opgen_plans
SET created_at = CASE WHEN expires_at - 3600000 < {now} THEN expires_at - 3600000 ELSE {now} END;

-- How many calls were charged a price in a day, which begins at `created_at`. The id joins the
-- three columns that follow it.
CREATE TABLE opgen_spending (
    tenant     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    id         TEXT NOT NULL,
    price      BIGINT NOT NULL,
    operation  TEXT NOT NULL,
    caller     TEXT NOT NULL,
    calls      BIGINT NOT NULL,
    PRIMARY KEY (tenant, created_at, id)
);
INSERT INTO opgen_spending
SELECT tenant, created_at - created_at % 86400000, price || ' ' || operation || ' ' || caller,
       price, operation, caller, COUNT(*)
FROM opgen_receipts charge
WHERE price > 0 AND {the receipt's corrects} IS NULL AND NOT EXISTS
    (SELECT 1 FROM opgen_receipts later WHERE later.id = charge.corrected_by AND later.status = 'never')
GROUP BY 1, 2, 4, 5, 6;

-- An index for each way to filter a list. A list with no status merges those of all statuses.
DROP INDEX opgen_receipts_owner;
CREATE INDEX opgen_receipts_listed ON opgen_receipts (tenant, status, created_at, id);
CREATE INDEX opgen_receipts_by_caller ON opgen_receipts (tenant, caller, status, created_at, id);
CREATE INDEX opgen_receipts_by_operation ON opgen_receipts (tenant, operation, status, created_at, id);
CREATE INDEX opgen_receipts_by_both ON opgen_receipts (tenant, caller, operation, status, created_at, id);

DROP INDEX opgen_plans_owner;
CREATE INDEX opgen_plans_listed ON opgen_plans (tenant, created_at, id);
CREATE INDEX opgen_plans_by_caller ON opgen_plans (tenant, caller, created_at, id);

CREATE INDEX opgen_spending_by_caller ON opgen_spending (tenant, caller, created_at, id);
CREATE INDEX opgen_spending_by_operation ON opgen_spending (tenant, operation, created_at, id);
CREATE INDEX opgen_spending_by_both ON opgen_spending (tenant, caller, operation, created_at, id);

-- Only a list says `id <> ''`, so no statement of the call path is drawn to these.
CREATE INDEX opgen_runs_listed ON opgen_runs (tenant, status, created_at, id) WHERE durable = 1 AND id <> '';
CREATE INDEX opgen_runs_by_caller ON opgen_runs (tenant, caller, status, created_at, id) WHERE durable = 1 AND id <> '';
CREATE INDEX opgen_runs_by_operation ON opgen_runs (tenant, operation, status, created_at, id) WHERE durable = 1 AND id <> '';
CREATE INDEX opgen_runs_by_both ON opgen_runs (tenant, caller, operation, status, created_at, id) WHERE durable = 1 AND id <> '';

DROP INDEX opgen_approvals_inbox;
CREATE INDEX opgen_approvals_listed ON opgen_approvals (tenant, status, created_at, id) WHERE id <> '';
CREATE INDEX opgen_approvals_by_caller ON opgen_approvals (tenant, caller, status, created_at, id) WHERE id <> '';
CREATE INDEX opgen_approvals_by_operation ON opgen_approvals (tenant, operation, status, created_at, id) WHERE id <> '';
CREATE INDEX opgen_approvals_by_both ON opgen_approvals (tenant, caller, operation, status, created_at, id) WHERE id <> '';
