CREATE TABLE triggers (
    id {identity},
    task_type TEXT NOT NULL,
    state TEXT NOT NULL,
    total BIGINT NOT NULL,
    total_is_final BOOLEAN NOT NULL,
    succeeded BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    filter TEXT,
    operator TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    finished_at TIMESTAMPTZ,
    precedence TEXT NOT NULL,
    found BIGINT NOT NULL,
    after_card BIGINT NOT NULL
);

CREATE INDEX triggers_by_state ON triggers (state, id);
CREATE INDEX triggers_to_expand ON triggers (id) WHERE state = 'running' AND NOT total_is_final;

-- The cards that a trigger has taken on and that are not checked yet.
CREATE TABLE trigger_cards (
    card_id BIGINT NOT NULL,
    trigger_id BIGINT NOT NULL,
    iccid TEXT NOT NULL,
    job TEXT NOT NULL,
    precedence TEXT NOT NULL,
    PRIMARY KEY (card_id, trigger_id)
);

CREATE TABLE trigger_failures (
    id {identity},
    trigger_id BIGINT NOT NULL,
    iccid TEXT NOT NULL,
    error TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL
);

CREATE INDEX trigger_failures_by_trigger ON trigger_failures (trigger_id, id);

-- Unverified cards that have just shown life.
CREATE TABLE lively_cards (card_id BIGINT PRIMARY KEY, since TIMESTAMPTZ NOT NULL);

CREATE INDEX lively_cards_by_time ON lively_cards (since);
