-- A segment's rows add up to its cards. Changes append rows, so that they wait for no lock.
CREATE TABLE card_counts (
    id {identity},
    account TEXT {bytewise} NOT NULL,
    card_category TEXT {bytewise} NOT NULL,
    real_name_status SMALLINT NOT NULL,
    network_status TEXT {bytewise} NOT NULL,
    cards BIGINT NOT NULL,
    failing BIGINT NOT NULL,
    failing_realname BIGINT NOT NULL,
    failing_carddata BIGINT NOT NULL
);

-- One row: when card_counts was last compared with iot_cards.
CREATE TABLE card_census (id INTEGER PRIMARY KEY, taken_at TIMESTAMPTZ NOT NULL);
INSERT INTO card_census VALUES (1, {now});

-- What all workers did in one step of a chart. `since` is when the first of them began to record.
CREATE TABLE stats_history (
    step_seconds INTEGER NOT NULL,
    starts_at TIMESTAMPTZ NOT NULL,
    since TIMESTAMPTZ NOT NULL,
    activities TEXT NOT NULL,
    PRIMARY KEY (step_seconds, starts_at)
);
