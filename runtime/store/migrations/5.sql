-- The rule that held the call, as it was written then.
ALTER TABLE opgen_approvals ADD COLUMN held_by TEXT;
