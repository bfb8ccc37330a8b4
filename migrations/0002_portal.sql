-- Account state. It is not evidence; each change to it commits together with a ledger entry that is.
-- Invitations, sign-ins and API tokens are stored only as the SHA-256 of their secret.

-- One way to sign in. E-mail addresses repeat here: an invitation to one workspace never changes the credentials
-- that open another.
CREATE TABLE accounts (
    id        TEXT PRIMARY KEY,
    email     TEXT NOT NULL,
    password  TEXT,
    totp      BYTEA,
    -- The time step of the last code used, so that no code works twice.
    totp_step BIGINT,
    issuer    TEXT,
    subject   TEXT,
    UNIQUE (issuer, subject)
);
CREATE INDEX accounts_email ON accounts (email);

CREATE TABLE members (
    workspace BIGINT NOT NULL,
    email     TEXT NOT NULL,
    account   TEXT NOT NULL,
    access    TEXT NOT NULL,
    PRIMARY KEY (workspace, email)
);
CREATE INDEX members_account ON members (account);

CREATE TABLE invitations (
    id         TEXT PRIMARY KEY,
    workspace  BIGINT NOT NULL,
    -- Empty for the first admin's, which whoever holds it completes.
    email      TEXT NOT NULL,
    access     TEXT NOT NULL,
    invited_by TEXT NOT NULL,
    expires    BIGINT NOT NULL
);

CREATE TABLE sign_ins (
    id        TEXT PRIMARY KEY,
    account   TEXT NOT NULL,
    workspace BIGINT NOT NULL,
    -- The auditor as whom an admin is previewing, or empty.
    preview   TEXT NOT NULL,
    expires   BIGINT NOT NULL
);

CREATE TABLE api_tokens (
    id        TEXT PRIMARY KEY,
    workspace BIGINT NOT NULL,
    name      TEXT NOT NULL,
    -- A JSON array of their names.
    scopes    TEXT NOT NULL,
    created   BIGINT NOT NULL,
    expires   BIGINT NOT NULL
);

CREATE TABLE pack_jobs (
    id        TEXT PRIMARY KEY,
    workspace BIGINT NOT NULL,
    -- Who asked, and for what, as JSON.
    request   TEXT NOT NULL,
    created   BIGINT NOT NULL,
    -- A job with neither a pack nor an error is taken by a worker when its lease has run out.
    lease     BIGINT NOT NULL,
    attempts  BIGINT NOT NULL,
    percent   BIGINT NOT NULL,
    pack      BIGINT,
    error     TEXT
);
