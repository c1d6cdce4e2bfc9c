CREATE TABLE public.opgen_approvals (
    id text NOT NULL,
    operation text NOT NULL,
    caller text NOT NULL,
    call_key text NOT NULL,
    input_hash text NOT NULL,
    input text NOT NULL,
    price bigint NOT NULL,
    task_id text,
    status text NOT NULL,
    reviewer text,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.opgen_artifact_uses (
    artifact_id text NOT NULL,
    operation text NOT NULL,
    price bigint NOT NULL
);
CREATE TABLE public.opgen_artifacts (
    id text NOT NULL,
    blob_key text NOT NULL,
    owner text NOT NULL,
    label text NOT NULL,
    media_type text NOT NULL,
    bytes bigint NOT NULL,
    sha256 text NOT NULL,
    used_at bigint NOT NULL
);
CREATE TABLE public.opgen_budgets (
    caller text NOT NULL,
    credits bigint NOT NULL,
    CONSTRAINT opgen_budgets_credits_check CHECK ((credits >= 0))
);
CREATE TABLE public.opgen_code_tokens (
    id text NOT NULL,
    hash text NOT NULL,
    caller text NOT NULL,
    parent text NOT NULL,
    calls_left bigint NOT NULL,
    expires_at bigint NOT NULL,
    CONSTRAINT opgen_code_tokens_calls_left_check CHECK ((calls_left >= 0))
);
CREATE TABLE public.opgen_inputs (
    run_id text NOT NULL,
    input text NOT NULL,
    sensitive bigint NOT NULL
);
CREATE TABLE public.opgen_loose_blobs (
    blob_key text NOT NULL,
    due_at bigint NOT NULL
);
CREATE TABLE public.opgen_plans (
    id text NOT NULL,
    caller text NOT NULL,
    kind text NOT NULL,
    nodes text NOT NULL,
    digest text NOT NULL,
    key_id text NOT NULL,
    signature text NOT NULL,
    expires_at bigint NOT NULL,
    applied bigint NOT NULL,
    ended_at bigint
);
CREATE TABLE public.opgen_receipts (
    id text NOT NULL,
    receipt text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.opgen_runs (
    id text NOT NULL,
    operation text NOT NULL,
    caller text NOT NULL,
    kind text NOT NULL,
    credential text NOT NULL,
    call_key text,
    request_id text NOT NULL,
    sent_hash text NOT NULL,
    filled_hash text NOT NULL,
    shown_hash text NOT NULL,
    durable bigint NOT NULL,
    mutation bigint NOT NULL,
    receipted bigint NOT NULL,
    created_at bigint NOT NULL,
    status text NOT NULL,
    attempt bigint NOT NULL,
    uncertain bigint NOT NULL,
    cancel_requested bigint NOT NULL,
    due_at bigint,
    price bigint NOT NULL,
    held bigint NOT NULL,
    approval_id text,
    approver text,
    answer text,
    receipt_id text,
    plan_id text,
    node_id text,
    ended_at bigint
);
CREATE TABLE public.opgen_signing_keys (
    id text NOT NULL,
    seed text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.opgen_store (
    id text NOT NULL,
    service text NOT NULL,
    version bigint NOT NULL
);
CREATE TABLE public.opgen_sweepers (
    queue text NOT NULL,
    process text NOT NULL,
    ends_at bigint NOT NULL
);
CREATE TABLE public.opgen_tokens (
    id text NOT NULL,
    hash text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    scopes text NOT NULL,
    created_at bigint NOT NULL,
    revoked_at bigint
);
CREATE TABLE public.opgen_workers (
    id text NOT NULL,
    descriptors text NOT NULL,
    live_until bigint NOT NULL
);
INSERT INTO public.opgen_approvals VALUES ('approval_a097ead68c7a4db886ec814c81431bcd', 'services.launch', 'ada', 'held', 'sha256:f0c0bcf9ca85eec170147f9c37f04f7f823f67c319089d4a6c6abce1ef4149c5', '{"project_id":"p1","name":"web","size":"medium"}', 25, 'task_0f71c435c572405d8efd6f40820cfc05', 'pending', NULL, 1798563854061, 4952163854061);
INSERT INTO public.opgen_artifact_uses VALUES ('artifact_8ea77873d0b86a7818f3d6d68e100ca2', 'ops.artifacts.upload', 0);
INSERT INTO public.opgen_artifacts VALUES ('artifact_8ea77873d0b86a7818f3d6d68e100ca2', 'blob_ef88f22e124c429f931c2542d69f0636', 'ada', 'note.txt', 'text/plain', 6, 'f63e34a034f19a24438f2d74b242bc96682abd843ecc4ea63fefed4006d860a3', 1798563854181);
INSERT INTO public.opgen_budgets VALUES ('ada', 200);
INSERT INTO public.opgen_inputs VALUES ('task_0f71c435c572405d8efd6f40820cfc05', '{"project_id":"p1","name":"web","size":"medium"}', 0);
INSERT INTO public.opgen_inputs VALUES ('task_ebc57641f03730cecb89075c3b79a46a', '{"name":"shop"}', 0);
INSERT INTO public.opgen_inputs VALUES ('task_1e816bd8f5194d18fb42ef16405d0449', '{"name":"web","size":"medium"}', 0);
INSERT INTO public.opgen_inputs VALUES ('task_e88a73db3067558ceb3cfb1e62dcbadb', '{"name":"shop.dev"}', 0);
INSERT INTO public.opgen_plans VALUES ('plan_e156caa1b97047e08f409fcddd149625', 'ada', 'agent', '[{"id":"project","operation":"projects.create","descriptor":"sha256:8da6fcf04649ec38ec519306ac176b69ff1135a294b9c3e4055926fb09163fb1","input":{"name":"shop"},"bind":{},"dependsOn":[],"price":0,"needsApproval":false},{"id":"service","operation":"services.launch","descriptor":"sha256:d312e1c0db1b68d5aca27f88951ba2c15b27f05f4958095f0ef4b785c0f90422","input":{"name":"web","size":"medium"},"bind":{"/project_id":{"from":"project","pointer":"/id"}},"dependsOn":["project"],"price":25,"needsApproval":true},{"id":"domain","operation":"domains.register","descriptor":"sha256:c5d8517a6440945ac47f9c2d91d133397a31354da79a71fa2d0c55d79cd35985","input":{"name":"shop.dev"},"bind":{"/service_id":{"from":"service","pointer":"/id"}},"dependsOn":["service"],"price":14,"needsApproval":false}]', 'sha256:c3a295ea331bbe5f75eb8807348bfbc9c046e3faa6da2ae52fb15bf266ca1eaa', 'key_bae25a004c9d4b918393d4e659a03346', 'InStT2ul3IDedLMgNKhQwgGgLRV2pk2mksGe5kh7F1GmQQe949yKJWg3cyAXPbhfWhcK201dYWV0UkpykKk3Dg', 4952163854116, 0, NULL);
INSERT INTO public.opgen_receipts VALUES ('receipt_dcd63128d329480fb669f040813b5547', '{"id":"receipt_dcd63128d329480fb669f040813b5547","service":"hosting","operation":"projects.create","caller":"ada","callerKind":"agent","requestId":"3275e911-2f38-4683-a1f7-7d2d1d11d08f","outcome":"succeeded","inputHash":"sha256:ca97a2d0d776efab9ecdaf4cab773ec19a8eb8b3d2c9f26fef925132956e3a12","answerHash":"sha256:4be165316d3dc8357ab7ec9cc7f889b8752007dca658e07ce653944763d04a93","price":0,"log":[],"time":"2026-12-29T17:04:14.014Z","keyId":"key_bae25a004c9d4b918393d4e659a03346","signature":"za2RdFkpVU_zZ_NAfmR-J0HF4whnKztbwJ4AoIgeKZ48xFIJj5zYtRvEuBsicV1V2wTYi7HTb1jB8bwyd1qUDw"}', 1798563854014);
INSERT INTO public.opgen_receipts VALUES ('receipt_148b68bfc07845ff8fcd293749be21d8', '{"id":"receipt_148b68bfc07845ff8fcd293749be21d8","service":"hosting","operation":"projects.create","caller":"ada","callerKind":"agent","requestId":"ac6afd7c-38ec-4194-b056-df3eeb0c3cbb","outcome":"unknown","inputHash":"sha256:6b91ff2c48ee3b9756a777bfcd5640215981f821e52848ec993a14406fd84b51","answerHash":"sha256:c89a3d5798b3c98797c25f6aefdcdd2c61599b421652941247f6e98936ec0f1b","price":0,"log":[],"time":"2026-12-29T17:04:14.225Z","keyId":"key_bae25a004c9d4b918393d4e659a03346","signature":"p49gt-jWgqPpZxdlzeju24V9oVmC8IjvTpcGBWzNH9qgAYp3IDC2ejTrut_3tlq50_SuDWK_lNF9wBseQUOZCA"}', 1798563854225);
INSERT INTO public.opgen_runs VALUES ('call_81092da21deb4321954bc69cfe64c943', 'projects.create', 'ada', 'agent', 'token_691d5411118846d69d70ea9f86d3f764', 'finished', '3275e911-2f38-4683-a1f7-7d2d1d11d08f', 'sha256:0b6e849353ff25cf08beb57a9b033eefde5cd33cf134f7f366131c921e095497', 'sha256:ca97a2d0d776efab9ecdaf4cab773ec19a8eb8b3d2c9f26fef925132956e3a12', 'sha256:ca97a2d0d776efab9ecdaf4cab773ec19a8eb8b3d2c9f26fef925132956e3a12', 0, 1, 1, 1798563854002, 'succeeded', 1, 0, 0, NULL, 0, 0, NULL, NULL, '{"output":{"id":"p1","name":"blog","region":"us-east","budget":200}}', 'receipt_dcd63128d329480fb669f040813b5547', NULL, NULL, 1798563854014);
INSERT INTO public.opgen_runs VALUES ('task_0f71c435c572405d8efd6f40820cfc05', 'services.launch', 'ada', 'agent', 'token_691d5411118846d69d70ea9f86d3f764', 'held', '552fcffd-b57c-4587-b9fd-f6c69325e5ab', 'sha256:528a3c4a6db7a9738aa37e1640f5000a98d4c8eac364d0acd15b72ac654672ce', 'sha256:f0c0bcf9ca85eec170147f9c37f04f7f823f67c319089d4a6c6abce1ef4149c5', 'sha256:f0c0bcf9ca85eec170147f9c37f04f7f823f67c319089d4a6c6abce1ef4149c5', 1, 1, 1, 1798563854061, 'awaiting_approval', 0, 0, 0, 4952163854061, 25, 0, 'approval_a097ead68c7a4db886ec814c81431bcd', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.opgen_runs VALUES ('call_9e3f7da0cafe410aabb8156ed5df200a', 'projects.create', 'ada', 'agent', 'token_691d5411118846d69d70ea9f86d3f764', 'unknown', 'ac6afd7c-38ec-4194-b056-df3eeb0c3cbb', 'sha256:549a5e304e10e35c16c9c87f3c9fcb57c970142ddb73c4fa3e12456cea6131a6', 'sha256:6b91ff2c48ee3b9756a777bfcd5640215981f821e52848ec993a14406fd84b51', 'sha256:6b91ff2c48ee3b9756a777bfcd5640215981f821e52848ec993a14406fd84b51', 0, 1, 1, 1798563854218, 'failed', 1, 1, 0, NULL, 0, 0, NULL, NULL, '{"problem":{"type":"urn:opgen:problem:outcome_unknown","code":"outcome_unknown","status":500,"title":"The call may or may not have taken effect"}}', 'receipt_148b68bfc07845ff8fcd293749be21d8', NULL, NULL, 1798563854225);
INSERT INTO public.opgen_signing_keys VALUES ('key_bae25a004c9d4b918393d4e659a03346', 'TlHc1EFrCBp1CAkAYDq6uB3rkJDt24fdlpDH3WoZza8', 1798563853665);
INSERT INTO public.opgen_store VALUES ('store_722b94e4757a4feea175c48a88564828', 'hosting', 1);
INSERT INTO public.opgen_tokens VALUES ('token_261458f96d2d4eb19e26ec617d5fc169', 'sha256:a6c9c7d39090b7361788f61ed9bc71566a64384b30c8fa6b46818453796d3640', 'rita', 'human', '["ops:approve"]', 1798563853874, NULL);
INSERT INTO public.opgen_tokens VALUES ('token_691d5411118846d69d70ea9f86d3f764', 'sha256:8c74bade33075dbc7e6cf38921f6f129146d29b3fd1db7ca93d8eab1f275a760', 'ada', 'agent', '[]', 1798563853932, NULL);
ALTER TABLE ONLY public.opgen_approvals
    ADD CONSTRAINT opgen_approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_artifact_uses
    ADD CONSTRAINT opgen_artifact_uses_pkey PRIMARY KEY (artifact_id, operation, price);
ALTER TABLE ONLY public.opgen_artifacts
    ADD CONSTRAINT opgen_artifacts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_budgets
    ADD CONSTRAINT opgen_budgets_pkey PRIMARY KEY (caller);
ALTER TABLE ONLY public.opgen_code_tokens
    ADD CONSTRAINT opgen_code_tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.opgen_code_tokens
    ADD CONSTRAINT opgen_code_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_inputs
    ADD CONSTRAINT opgen_inputs_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.opgen_loose_blobs
    ADD CONSTRAINT opgen_loose_blobs_pkey PRIMARY KEY (blob_key);
ALTER TABLE ONLY public.opgen_plans
    ADD CONSTRAINT opgen_plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_receipts
    ADD CONSTRAINT opgen_receipts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_runs
    ADD CONSTRAINT opgen_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_signing_keys
    ADD CONSTRAINT opgen_signing_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_sweepers
    ADD CONSTRAINT opgen_sweepers_pkey PRIMARY KEY (queue);
ALTER TABLE ONLY public.opgen_tokens
    ADD CONSTRAINT opgen_tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.opgen_tokens
    ADD CONSTRAINT opgen_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.opgen_workers
    ADD CONSTRAINT opgen_workers_pkey PRIMARY KEY (id);
CREATE INDEX opgen_approvals_call ON public.opgen_approvals USING btree (caller, input_hash, call_key);
CREATE INDEX opgen_approvals_expiry ON public.opgen_approvals USING btree (expires_at);
CREATE INDEX opgen_approvals_pending ON public.opgen_approvals USING btree (caller, expires_at) WHERE (status = 'pending'::text);
CREATE INDEX opgen_artifacts_used ON public.opgen_artifacts USING btree (used_at);
CREATE INDEX opgen_code_tokens_expiry ON public.opgen_code_tokens USING btree (expires_at);
CREATE INDEX opgen_plans_ended ON public.opgen_plans USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX opgen_plans_open ON public.opgen_plans USING btree (expires_at, caller) WHERE ((applied = 0) AND (ended_at IS NULL));
CREATE INDEX opgen_runs_due ON public.opgen_runs USING btree (durable, status, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX opgen_runs_ended ON public.opgen_runs USING btree (ended_at) WHERE ((ended_at IS NOT NULL) AND (uncertain = 0));
CREATE INDEX opgen_runs_held ON public.opgen_runs USING btree (caller, held, attempt, id) WHERE (held > 0);
CREATE UNIQUE INDEX opgen_runs_key ON public.opgen_runs USING btree (caller, call_key) WHERE (call_key IS NOT NULL);
CREATE INDEX opgen_runs_plan ON public.opgen_runs USING btree (plan_id) WHERE (plan_id IS NOT NULL);
