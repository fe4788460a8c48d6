CREATE TABLE imports (
    id {identity},
    kind TEXT NOT NULL,
    dry_run BOOLEAN NOT NULL,
    operator TEXT NOT NULL,
    state TEXT NOT NULL,
    progress INTEGER NOT NULL,
    started_at TIMESTAMPTZ NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    created BIGINT NOT NULL,
    updated BIGINT NOT NULL,
    unchanged BIGINT NOT NULL,
    waiting_for_card BIGINT NOT NULL,
    rejected BIGINT NOT NULL,
    unknown_columns TEXT NOT NULL,
    skipped_sheets TEXT NOT NULL,
    failure TEXT
);

CREATE TABLE import_rejections (
    id {identity},
    import_id BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    sheet TEXT,
    row BIGINT NOT NULL,
    message TEXT NOT NULL,
    header TEXT NOT NULL,
    cells TEXT NOT NULL
);

CREATE INDEX import_rejections_by_import ON import_rejections (import_id, id);
