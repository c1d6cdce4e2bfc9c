-- Times are milliseconds since 1970, flags are 0 or 1, and JSON is text: every database has those.

CREATE TABLE opgen_tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    scopes     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

-- `parent` is the id of a credential, which the application's own authenticator may keep.
CREATE TABLE opgen_code_tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE,
    caller     TEXT NOT NULL,
    parent     TEXT NOT NULL,
    calls_left BIGINT NOT NULL CHECK (calls_left >= 0),
    expires_at BIGINT NOT NULL
);
CREATE INDEX opgen_code_tokens_expiry ON opgen_code_tokens (expires_at);

-- Credits include those that runs hold, which leave only when they are charged.
CREATE TABLE opgen_budgets (
    caller  TEXT PRIMARY KEY,
    credits BIGINT NOT NULL CHECK (credits >= 0)
);

CREATE TABLE opgen_runs (
    id               TEXT PRIMARY KEY,
    operation        TEXT NOT NULL,
    caller           TEXT NOT NULL,
    kind             TEXT NOT NULL,
    credential       TEXT NOT NULL,
    call_key         TEXT,
    request_id       TEXT NOT NULL,
    sent_hash        TEXT NOT NULL,
    filled_hash      TEXT NOT NULL,
    shown_hash       TEXT NOT NULL,
    durable          BIGINT NOT NULL,
    mutation         BIGINT NOT NULL,
    receipted        BIGINT NOT NULL,
    created_at       BIGINT NOT NULL,
    status           TEXT NOT NULL,
    attempt          BIGINT NOT NULL,
    uncertain        BIGINT NOT NULL,
    cancel_requested BIGINT NOT NULL,
    due_at           BIGINT,
    price            BIGINT NOT NULL,
    held             BIGINT NOT NULL,
    approval_id      TEXT,
    approver         TEXT,
    answer           TEXT,
    receipt_id       TEXT,
    plan_id          TEXT,
    node_id          TEXT,
    ended_at         BIGINT
);
CREATE UNIQUE INDEX opgen_runs_key ON opgen_runs (caller, call_key) WHERE call_key IS NOT NULL;
CREATE INDEX opgen_runs_due ON opgen_runs (durable, status, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX opgen_runs_held ON opgen_runs (caller, held, attempt, id) WHERE held > 0;
CREATE INDEX opgen_runs_ended ON opgen_runs (ended_at) WHERE ended_at IS NOT NULL AND uncertain = 0;
CREATE INDEX opgen_runs_plan ON opgen_runs (plan_id) WHERE plan_id IS NOT NULL;

CREATE TABLE opgen_plans (
    id         TEXT PRIMARY KEY,
    caller     TEXT NOT NULL,
    kind       TEXT NOT NULL,
    nodes      TEXT NOT NULL,
    digest     TEXT NOT NULL,
    key_id     TEXT NOT NULL,
    signature  TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    applied    BIGINT NOT NULL,
    ended_at   BIGINT
);
CREATE INDEX opgen_plans_open ON opgen_plans (expires_at, caller) WHERE applied = 0 AND ended_at IS NULL;
CREATE INDEX opgen_plans_ended ON opgen_plans (ended_at) WHERE ended_at IS NOT NULL;

-- The processes that can run a plan's nodes, with the hashes of their descriptors.
CREATE TABLE opgen_workers (
    id          TEXT PRIMARY KEY,
    descriptors TEXT NOT NULL,
    live_until  BIGINT NOT NULL
);

-- A task's input, until the task ends. That of a plan's node is here before its task is.
CREATE TABLE opgen_inputs (
    run_id    TEXT PRIMARY KEY,
    input     TEXT NOT NULL,
    sensitive BIGINT NOT NULL
);

-- The process that hands due tasks to a task queue of Temporal's.
CREATE TABLE opgen_sweepers (
    queue   TEXT PRIMARY KEY,
    process TEXT NOT NULL,
    ends_at BIGINT NOT NULL
);

CREATE TABLE opgen_approvals (
    id         TEXT PRIMARY KEY,
    operation  TEXT NOT NULL,
    caller     TEXT NOT NULL,
    call_key   TEXT NOT NULL,
    input_hash TEXT NOT NULL,
    input      TEXT NOT NULL,
    price      BIGINT NOT NULL,
    task_id    TEXT,
    status     TEXT NOT NULL,
    reviewer   TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX opgen_approvals_call ON opgen_approvals (caller, input_hash, call_key);
CREATE INDEX opgen_approvals_pending ON opgen_approvals (caller, expires_at) WHERE status = 'pending';
CREATE INDEX opgen_approvals_expiry ON opgen_approvals (expires_at);

CREATE TABLE opgen_receipts (
    id         TEXT PRIMARY KEY,
    receipt    TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE opgen_artifacts (
    id         TEXT PRIMARY KEY,
    blob_key   TEXT NOT NULL,
    owner      TEXT NOT NULL,
    label      TEXT NOT NULL,
    media_type TEXT NOT NULL,
    bytes      BIGINT NOT NULL,
    sha256     TEXT NOT NULL,
    used_at    BIGINT NOT NULL
);
CREATE INDEX opgen_artifacts_used ON opgen_artifacts (used_at);

-- Whoever may review one of these calls sees the artifact.
CREATE TABLE opgen_artifact_uses (
    artifact_id TEXT NOT NULL,
    operation   TEXT NOT NULL,
    price       BIGINT NOT NULL,
    PRIMARY KEY (artifact_id, operation, price)
);

CREATE TABLE opgen_loose_blobs (
    blob_key TEXT PRIMARY KEY,
    due_at   BIGINT NOT NULL
);

-- The newest key signs. All of them verify.
CREATE TABLE opgen_signing_keys (
    id         TEXT PRIMARY KEY,
    seed       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
