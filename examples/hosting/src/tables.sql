-- For SQLite and PostgreSQL alike. The tenant '' is that of the callers who have none.

CREATE TABLE IF NOT EXISTS tenants (
    tenant   TEXT PRIMARY KEY,
    -- How many ids each has been given.
    projects BIGINT NOT NULL DEFAULT 0,
    services BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS projects (
    tenant      TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id          TEXT NOT NULL,
    name        TEXT NOT NULL,
    region      TEXT NOT NULL,
    budget      BIGINT NOT NULL,
    description TEXT,
    PRIMARY KEY (tenant, id),
    UNIQUE (tenant, name)
);

CREATE TABLE IF NOT EXISTS services (
    tenant       TEXT NOT NULL,
    id           TEXT NOT NULL,
    project_id   TEXT NOT NULL,
    name         TEXT NOT NULL,
    size         TEXT NOT NULL,
    status       TEXT NOT NULL,
    monthly_cost BIGINT NOT NULL,
    -- The task that made it.
    launch       TEXT NOT NULL UNIQUE,
    PRIMARY KEY (tenant, id),
    FOREIGN KEY (tenant, project_id) REFERENCES projects ON DELETE CASCADE
);
CREATE INDEX IF NOT EXISTS services_of_project ON services (tenant, project_id);

-- A domain has one owner among all tenants.
CREATE TABLE IF NOT EXISTS domains (
    name       TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL,
    service_id TEXT NOT NULL,
    FOREIGN KEY (tenant, service_id) REFERENCES services ON DELETE CASCADE
);

CREATE TABLE IF NOT EXISTS releases (
    tenant     TEXT NOT NULL,
    service_id TEXT NOT NULL,
    version    BIGINT NOT NULL,
    bundle     TEXT NOT NULL,
    PRIMARY KEY (tenant, service_id, version),
    FOREIGN KEY (tenant, service_id) REFERENCES services ON DELETE CASCADE
);

-- The newest version is the one in force.
CREATE TABLE IF NOT EXISTS secrets (
    tenant     TEXT NOT NULL,
    service_id TEXT NOT NULL,
    version    BIGINT NOT NULL,
    sha256     TEXT NOT NULL,
    PRIMARY KEY (tenant, service_id, version),
    FOREIGN KEY (tenant, service_id) REFERENCES services ON DELETE CASCADE
);

-- Those that have been counted.
CREATE TABLE IF NOT EXISTS payments (
    tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    id     TEXT NOT NULL,
    PRIMARY KEY (tenant, id)
);
