-- A card's latest day with usage is still on its row in iot_cards.
CREATE TABLE card_usage (
    card_id BIGINT NOT NULL,
    used_bytes BIGINT NOT NULL,
    day TEXT {bytewise} NOT NULL,
    PRIMARY KEY (card_id, day)
);

CREATE TABLE pools (
    id {identity},
    name TEXT {bytewise} NOT NULL UNIQUE,
    account TEXT NOT NULL,
    members BIGINT NOT NULL,
    pace_since TIMESTAMPTZ,
    pace_as_of TIMESTAMPTZ,
    recent_rate FLOAT8 NOT NULL,
    fading_rate FLOAT8 NOT NULL,
    created_at TIMESTAMPTZ NOT NULL
);

-- A package is changed only under the lock of its card or its pool.
CREATE TABLE packages (
    id {identity},
    card_id BIGINT,
    pool_id BIGINT,
    allowance_bytes BIGINT NOT NULL,
    used_bytes BIGINT NOT NULL,
    overage_bytes BIGINT NOT NULL,
    previous_used_bytes BIGINT NOT NULL,
    opening_used_bytes BIGINT,
    starts_after BIGINT,
    created_at TIMESTAMPTZ NOT NULL,
    starts_at TIMESTAMPTZ,
    counts_from TIMESTAMPTZ,
    expires_at TIMESTAMPTZ,
    period_start TIMESTAMPTZ,
    renews_at TIMESTAMPTZ,
    next_change_at TIMESTAMPTZ,
    period_number INTEGER NOT NULL,
    valid_days INTEGER,
    valid_cycles INTEGER,
    cycle_day SMALLINT,
    announced_percent SMALLINT NOT NULL,
    expiry_announced BOOLEAN NOT NULL,
    takes_earlier_usage BOOLEAN NOT NULL,
    state TEXT NOT NULL,
    period TEXT NOT NULL,
    on_exhausted TEXT NOT NULL,
    starts_on TEXT,
    thresholds TEXT NOT NULL,
    name TEXT NOT NULL,
    CHECK ((card_id IS NULL) <> (pool_id IS NULL))
) {often_updated};

CREATE INDEX packages_by_card ON packages (card_id) WHERE card_id IS NOT NULL;
CREATE INDEX packages_by_pool ON packages (pool_id) WHERE pool_id IS NOT NULL;
CREATE INDEX packages_by_state ON packages (state, id);
CREATE INDEX packages_by_next_change ON packages (next_change_at) WHERE next_change_at IS NOT NULL;

-- The callers' order ids. An order without a package is parked until its card is imported.
CREATE TABLE package_orders (
    reference TEXT {bytewise} PRIMARY KEY,
    package_id BIGINT UNIQUE,
    position BIGINT NOT NULL,
    iccid TEXT {bytewise},
    pool TEXT,
    terms TEXT NOT NULL
);

CREATE INDEX package_orders_parked ON package_orders (iccid) WHERE package_id IS NULL;
CREATE INDEX package_orders_in_line ON package_orders (position) WHERE package_id IS NULL;

-- The outbox. A command is changed only under the lock of its card.
CREATE TABLE card_commands (
    card_id BIGINT PRIMARY KEY,
    created_at TIMESTAMPTZ NOT NULL,
    sent_at TIMESTAMPTZ,
    accepted_at TIMESTAMPTZ,
    due_at TIMESTAMPTZ,
    sends INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    reads_next BOOLEAN NOT NULL,
    account TEXT NOT NULL,
    change TEXT NOT NULL,
    state TEXT NOT NULL,
    reason TEXT,
    urgency TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    last_error TEXT
);

CREATE INDEX card_commands_by_state ON card_commands (state, card_id);
CREATE INDEX card_commands_by_due ON card_commands (due_at, card_id) WHERE due_at IS NOT NULL;
CREATE INDEX card_commands_held ON card_commands (account, reason) WHERE state = 'held';

CREATE TABLE brakes (
    account TEXT NOT NULL,
    reason TEXT NOT NULL,
    recent_stops TEXT NOT NULL,
    PRIMARY KEY (account, reason)
);

CREATE TABLE stop_policies (
    scope TEXT NOT NULL,
    name TEXT NOT NULL,
    policy TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);

-- Walks over cards that have to be judged again, too many for the transaction that caused it.
CREATE TABLE reviews (
    subject TEXT PRIMARY KEY,
    generation BIGINT NOT NULL,
    after_card BIGINT NOT NULL,
    urgent BOOLEAN NOT NULL
);
