-- One schema for SQLite and PostgreSQL. It keeps to BIGINT, TEXT and BYTEA, which sqlx's Any driver reads from both.

CREATE TABLE workspaces (
    number BIGINT PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE,
    -- The signed head, with the tree's frontier, as JSON. Every commit replaces it.
    head   TEXT NOT NULL
);

-- The ledger. `header` and `facts` are exactly the text that is hashed; `kind` and `about` repeat the header.
CREATE TABLE entries (
    workspace BIGINT NOT NULL,
    seq       BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    about     BIGINT,
    header    TEXT NOT NULL,
    facts     TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX entries_keys ON entries (workspace, seq) WHERE kind = 'key';
CREATE INDEX entries_about ON entries (workspace, about) WHERE about IS NOT NULL;

-- Each record's text, as one zstd frame.
CREATE TABLE texts (
    workspace BIGINT NOT NULL,
    seq       BIGINT NOT NULL,
    body      BYTEA NOT NULL,
    PRIMARY KEY (workspace, seq)
);

-- An index of the records. Hashes are cut to 64 bits, and each hit is compared in full against the facts.
CREATE TABLE records (
    workspace  BIGINT NOT NULL,
    seq        BIGINT NOT NULL,
    identity   BIGINT NOT NULL,
    subject    BIGINT,
    agent      BIGINT,
    -- What a new key could change: 0 nothing, 1 a public key could, 2 a secret could.
    depends_on BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX records_identity ON records (workspace, identity);
CREATE INDEX records_subject ON records (workspace, subject) WHERE subject IS NOT NULL;

-- The tree's upper nodes, each under the last entry that it covers. Lower ones are recomputed from the headers.
CREATE TABLE nodes (
    workspace BIGINT NOT NULL,
    seq       BIGINT NOT NULL,
    level     BIGINT NOT NULL,
    hash      TEXT NOT NULL,
    PRIMARY KEY (workspace, seq, level)
);

CREATE TABLE checkpoints (
    workspace  BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    checkpoint TEXT NOT NULL,
    PRIMARY KEY (workspace, size)
);

-- HMAC secrets. The ledger names each only by its id.
CREATE TABLE secrets (
    workspace BIGINT NOT NULL,
    id        TEXT NOT NULL,
    secret    BYTEA NOT NULL,
    PRIMARY KEY (workspace, id)
);
