-- Each `formerly` that a server has had, for the servers that know an operation only by an earlier id.
CREATE TABLE opgen_former_ids (
    operation TEXT NOT NULL,
    former    TEXT NOT NULL,
    PRIMARY KEY (operation, former)
);

-- A worker now lists several hashes for an id. Each says again within seconds that it is there.
DELETE FROM opgen_workers;
