-- Checks rewrite rows without changing an indexed column, so that no index is touched.
CREATE TABLE iot_cards (
    id {identity},
    created_at TIMESTAMPTZ NOT NULL DEFAULT {now},
    last_realname_check_at TIMESTAMPTZ,
    last_card_data_check_at TIMESTAMPTZ,
    last_package_check_at TIMESTAMPTZ,
    last_status_check_at TIMESTAMPTZ,
    -- The meter lives here, so that a reading writes only this row and its package.
    usage_as_of TIMESTAMPTZ,
    cycle_used_bytes BIGINT NOT NULL DEFAULT 0,
    day_used_bytes BIGINT NOT NULL DEFAULT 0,
    pool_id BIGINT,
    exempt_until TIMESTAMPTZ,
    last_sign_of_life_at TIMESTAMPTZ,
    pace_since TIMESTAMPTZ,
    pace_as_of TIMESTAMPTZ,
    recent_rate FLOAT8 NOT NULL DEFAULT 0,
    fading_rate FLOAT8 NOT NULL DEFAULT 0,
    safe_usage_wait INTEGER,
    real_name_status SMALLINT NOT NULL DEFAULT 0 CHECK (real_name_status IN (0, 1)),
    -- False on a row that other software inserted, until it has been put into its queues.
    adopted BOOLEAN NOT NULL DEFAULT FALSE,
    iccid TEXT {bytewise} NOT NULL UNIQUE,
    account TEXT {bytewise} NOT NULL DEFAULT 'default',
    card_category TEXT {bytewise} NOT NULL DEFAULT 'normal'
        CHECK (card_category = 'normal' OR card_category = 'industry'),
    -- With IN, SQLite would build a table of the five values for every row that it writes.
    network_status TEXT {bytewise} NOT NULL DEFAULT 'unknown'
        CHECK (network_status = 'unknown' OR network_status = 'inactive' OR network_status = 'active'
            OR network_status = 'stopped' OR network_status = 'cancelled'),
    tags TEXT NOT NULL DEFAULT '',
    msisdn TEXT {bytewise},
    imsi TEXT,
    note TEXT,
    carrier_status TEXT,
    data_block TEXT,
    usage_cycle TEXT,
    usage_day TEXT,
    meter_memory TEXT NOT NULL DEFAULT '{}',
    stop_reasons TEXT NOT NULL DEFAULT '[]',
    stop_memory TEXT NOT NULL DEFAULT '{}',
    last_error TEXT
) {often_updated};

CREATE INDEX iot_cards_by_segment
    ON iot_cards (account, card_category, real_name_status, network_status, id);
-- It is in 256 parts, each for runs of ids, or an import would write a page for every card.
CREATE INDEX iot_cards_by_iccid_tail
    ON iot_cards ((id / 65536 % 256), substr(iccid, length(iccid) - 3));
CREATE INDEX iot_cards_by_msisdn ON iot_cards (msisdn) WHERE msisdn IS NOT NULL;
CREATE INDEX iot_cards_failing ON iot_cards (id) WHERE last_error IS NOT NULL;
CREATE INDEX iot_cards_by_pool ON iot_cards (pool_id, id) WHERE pool_id IS NOT NULL;
CREATE INDEX iot_cards_with_reasons ON iot_cards (id) WHERE stop_reasons <> '[]';
CREATE INDEX iot_cards_by_exemption ON iot_cards (exempt_until) WHERE exempt_until IS NOT NULL;
CREATE INDEX iot_cards_to_adopt ON iot_cards (id) WHERE NOT adopted;

-- An index of iot_cards.tags.
CREATE TABLE card_tags (
    tag TEXT {bytewise} NOT NULL,
    card_id BIGINT NOT NULL,
    PRIMARY KEY (tag, card_id)
);

CREATE TABLE card_events (
    id {identity},
    at TIMESTAMPTZ NOT NULL,
    kind TEXT NOT NULL,
    card_id BIGINT,
    iccid TEXT,
    pool_id BIGINT,
    operator TEXT,
    detail TEXT NOT NULL
);

CREATE INDEX card_events_by_card ON card_events (card_id, id);
CREATE INDEX card_events_by_pool ON card_events (pool_id, id) WHERE pool_id IS NOT NULL;

CREATE TABLE tb_polling_config (
    id {identity},
    name TEXT NOT NULL,
    priority INTEGER NOT NULL,
    enabled BOOLEAN NOT NULL DEFAULT TRUE,
    real_name_status SMALLINT,
    card_category TEXT,
    account TEXT,
    network_status TEXT,
    tag TEXT,
    real_name_check_enabled BOOLEAN NOT NULL,
    real_name_check_interval INTEGER,
    real_name_check_max_interval INTEGER,
    card_data_check_enabled BOOLEAN NOT NULL,
    card_data_check_interval INTEGER,
    card_data_check_min_interval INTEGER,
    package_check_enabled BOOLEAN NOT NULL,
    package_check_interval INTEGER
);

INSERT INTO tb_polling_config (
    name, priority, real_name_status, card_category,
    real_name_check_enabled, real_name_check_interval, real_name_check_max_interval,
    card_data_check_enabled, card_data_check_interval, card_data_check_min_interval,
    package_check_enabled, package_check_interval
) VALUES
    ('Unverified cards', 100, 0, 'normal', TRUE, 30, 3600, TRUE, 3600, 60, TRUE, 3600),
    ('Verified cards', 110, 1, 'normal', TRUE, 3600, NULL, TRUE, 3600, 60, TRUE, 3600),
    ('Industry cards', 120, NULL, 'industry', FALSE, NULL, NULL, TRUE, 3600, 60, TRUE, 3600);

CREATE TABLE tb_polling_concurrency_config (
    task_type TEXT PRIMARY KEY,
    max_concurrency INTEGER NOT NULL CHECK (max_concurrency > 0)
);

-- One row. The revision grows with every change of a polling config.
CREATE TABLE config_revision (id INTEGER PRIMARY KEY, revision BIGINT NOT NULL);
INSERT INTO config_revision VALUES (1, 1);

-- One row: the walk over all cards that puts each into its right queues.
CREATE TABLE queue_sweep (
    id INTEGER PRIMARY KEY,
    generation BIGINT NOT NULL,
    after_card BIGINT NOT NULL,
    last_card BIGINT NOT NULL,
    ids_left BIGINT NOT NULL
);
INSERT INTO queue_sweep VALUES (1, 0, 0, 0, 0);

CREATE TABLE processes (
    name TEXT PRIMARY KEY,
    polls BOOLEAN NOT NULL,
    version TEXT NOT NULL,
    started_at TIMESTAMPTZ NOT NULL,
    seen_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE api_tokens (
    id {identity},
    name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL,
    secret_hash TEXT NOT NULL UNIQUE
);

CREATE TABLE audit_log (
    id {identity},
    at TIMESTAMPTZ NOT NULL,
    operator TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    detail TEXT NOT NULL
);

CREATE INDEX audit_log_by_action ON audit_log (action, id);
CREATE INDEX audit_log_by_operator ON audit_log (operator, id);
CREATE INDEX audit_log_by_target ON audit_log (target, id);
