-- One schema for SQLite and PostgreSQL. It keeps to BIGINT, TEXT and BYTEA, which sqlx's Any driver reads from both.

CREATE TABLE workspaces (
    number BIGINT PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE,
    -- The signed head, with the tree's frontier, as JSON. Every commit replaces it.
    head   TEXT NOT NULL
);

-- The ledger. `header` and `facts` are exactly the text that is hashed; the other columns are derived.
-- Times in this schema are microseconds since 1970.
CREATE TABLE entries (
    workspace BIGINT NOT NULL,
    seq       BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    about     BIGINT,
    at        BIGINT NOT NULL,
    actor     BIGINT,
    header    TEXT NOT NULL,
    facts     TEXT NOT NULL,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX entries_kind ON entries (workspace, kind, seq)
    WHERE kind NOT IN ('run', 'receipt', 'failed', 'recheck', 'refuted');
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
    -- Null for a version that lies within another, since nothing is compared with it.
    subject    BIGINT,
    agent      BIGINT,
    -- What a new key could change: 0 nothing, 1 a public key could, 2 a secret could.
    depends_on BIGINT NOT NULL,
    -- 0 once the text is erased.
    bytes      BIGINT NOT NULL,
    at         BIGINT NOT NULL,
    -- The run's or receipt's id. Bytes sort alike in both databases, and may hold NUL.
    name       BYTEA NOT NULL,
    -- Null if that id is signed. Otherwise the subject or, failing that, the identity.
    unnamed    BIGINT,
    -- 0 succeeded, 1 failed, 2 unfinished, 3 not stated.
    status     BIGINT NOT NULL,
    -- These two follow later keys and rechecks. The verdict is 0 invalid, 1 unverified or 2 valid.
    verdict    BIGINT NOT NULL,
    signer     BIGINT,
    PRIMARY KEY (workspace, seq)
);
CREATE INDEX records_at ON records (workspace, at, seq);
CREATE INDEX records_agent ON records (workspace, agent, at, seq);
-- An index whose keys come in no order costs each commit a page for every record. So this one serves searches, and
-- also finds duplicates and other versions. The next finds those of the few records that have no signed id.
-- The name comes first, or SQLite would take the workspace alone for a narrow search of it.
CREATE INDEX records_name ON records (name, workspace, at, agent, status, verdict, seq);
CREATE INDEX records_unnamed ON records (workspace, unnamed) WHERE unnamed IS NOT NULL;
CREATE INDEX records_status ON records (workspace, status, at, seq) WHERE status <> 0;
CREATE INDEX records_verdict ON records (workspace, verdict, at, seq) WHERE verdict <> 2;

CREATE TABLE agents (
    workspace BIGINT NOT NULL,
    name      BYTEA NOT NULL,
    PRIMARY KEY (workspace, name)
);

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

-- RFC 3161 tokens, each over the checkpoint of that size.
CREATE TABLE stamps (
    workspace BIGINT NOT NULL,
    size      BIGINT NOT NULL,
    token     BYTEA NOT NULL,
    PRIMARY KEY (workspace, size)
);
