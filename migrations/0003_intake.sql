-- Evidence on its way in. None of this is evidence until it is sealed in the ledger.

-- Sources that are expected to keep sending.
CREATE TABLE feeds (
    workspace   BIGINT NOT NULL,
    -- An API token's name, a Runback deployment's address, or the name given to `import --feed`.
    name        TEXT NOT NULL,
    created     BIGINT NOT NULL,
    -- When it last brought something new.
    heard       BIGINT,
    quiet_hours BIGINT NOT NULL,
    -- Why its latest delivery went wrong, or empty.
    problem     TEXT NOT NULL,
    PRIMARY KEY (workspace, name)
);

-- One row for each run that an SDK has sent. It outlives sealing, so that a resent event is recognised.
CREATE TABLE sdk_runs (
    workspace BIGINT NOT NULL,
    -- The hash of the run's id, which may hold NUL and be of any length.
    run       TEXT NOT NULL,
    -- Its counts, and the identity of its sealed record, as JSON.
    progress  TEXT NOT NULL,
    -- For each sealed event, 8 bytes of its span's hash and the 32 bytes of its own.
    marks     BYTEA NOT NULL,
    -- When its staged events are to be sealed. NULL if it has none.
    due       BIGINT,
    PRIMARY KEY (workspace, run)
);
CREATE INDEX sdk_runs_due ON sdk_runs (due) WHERE due IS NOT NULL;

-- Acknowledged events, as canonical JSON. They are deleted in the transaction that seals them.
CREATE TABLE staged_events (
    workspace BIGINT NOT NULL,
    run       TEXT NOT NULL,
    span      BIGINT NOT NULL,
    digest    TEXT NOT NULL,
    seq       BIGINT NOT NULL,
    -- 1 if an earlier event has the same span and other content.
    differs   BIGINT NOT NULL,
    body      BYTEA NOT NULL,
    PRIMARY KEY (workspace, run, span, digest)
);

-- How far each Runback deployment has been listed. Its key is never stored.
CREATE TABLE pull_sources (
    workspace BIGINT NOT NULL,
    source    TEXT NOT NULL,
    listing   TEXT NOT NULL,
    PRIMARY KEY (workspace, source)
);

CREATE TABLE pulled_runs (
    workspace BIGINT NOT NULL,
    source    TEXT NOT NULL,
    run       TEXT NOT NULL,
    id        BYTEA NOT NULL,
    started   BIGINT NOT NULL,
    -- A hash of its row in the list. When that changes, it is downloaded again.
    summary   BIGINT NOT NULL,
    -- When to download it next. NULL if there is nothing more to get.
    due       BIGINT,
    -- When it was first copied.
    copied    BIGINT,
    -- 'pruned' or 'deleted' if its events were gone before they could be copied, or else empty.
    loss      TEXT NOT NULL,
    PRIMARY KEY (workspace, source, run)
);
CREATE INDEX pulled_runs_due ON pulled_runs (workspace, source, due, started) WHERE due IS NOT NULL;
CREATE INDEX pulled_runs_lost ON pulled_runs (workspace, source, started) WHERE loss <> '';
