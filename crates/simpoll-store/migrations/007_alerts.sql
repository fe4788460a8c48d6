CREATE TABLE alert_rules (
    id {identity},
    name TEXT NOT NULL,
    enabled BOOLEAN NOT NULL DEFAULT TRUE,
    measure TEXT NOT NULL,
    threshold DOUBLE PRECISION,
    for_seconds INTEGER NOT NULL,
    repeat_seconds INTEGER,
    severity TEXT NOT NULL,
    task_type TEXT,
    account TEXT,
    channels TEXT
);

INSERT INTO alert_rules (name, measure, threshold, for_seconds, repeat_seconds, severity) VALUES
    ('Carrier account is down', 'account_down', NULL, 120, 3600, 'critical'),
    ('Redis is down', 'redis_down', NULL, 30, 3600, 'critical'),
    ('The brake holds stops', 'held_stops', 1, 0, 3600, 'critical'),
    ('Stops or resumes are stuck', 'stuck_commands', 1, 300, 14400, 'warning'),
    ('Many checks fail', 'failure_rate', 20, 300, 14400, 'warning'),
    ('Checks are late', 'lag', 900, 600, 14400, 'warning'),
    ('Cards are not being checked', 'freshness', 90, 1800, 14400, 'warning'),
    ('The carrier is slow', 'latency', 10000, 600, 14400, 'warning'),
    ('All slots are taken', 'saturation', 100, 900, 86400, 'warning'),
    ('Configs ask for more than the limits allow', 'demand', 100, 900, 86400, 'warning'),
    ('A channel or subscription is failing', 'failing_receivers', 1, 900, 86400, 'warning'),
    ('Packages are running out', 'package_threshold', 80, 60, 3600, 'info'),
    ('Stopped cards were found live', 'found_live', NULL, 60, 3600, 'warning');

-- One row. Whoever changes rules, channels or alerts locks it first.
CREATE TABLE alerting (
    id INTEGER PRIMARY KEY,
    measured_at TIMESTAMPTZ,
    -- Digests have gathered the events up to this one.
    after_event BIGINT NOT NULL
);
INSERT INTO alerting VALUES (1, NULL, 0);

CREATE TABLE alerts (
    id {identity},
    rule_id BIGINT NOT NULL,
    rule_name TEXT NOT NULL,
    measure TEXT NOT NULL,
    severity TEXT NOT NULL,
    threshold DOUBLE PRECISION,
    task_type TEXT,
    account TEXT,
    state TEXT NOT NULL,
    value DOUBLE PRECISION NOT NULL,
    examples TEXT NOT NULL,
    silenced BOOLEAN NOT NULL,
    started_at TIMESTAMPTZ NOT NULL,
    fired_at TIMESTAMPTZ,
    notified_at TIMESTAMPTZ,
    ended_at TIMESTAMPTZ,
    grew_at TIMESTAMPTZ
);

CREATE INDEX alerts_by_state ON alerts (state, id);
CREATE INDEX alerts_by_rule ON alerts (rule_id, id);

CREATE TABLE alert_silences (
    id {identity},
    operator TEXT NOT NULL,
    rule_id BIGINT,
    task_type TEXT,
    account TEXT,
    starts_at TIMESTAMPTZ NOT NULL,
    ends_at TIMESTAMPTZ NOT NULL,
    reason TEXT NOT NULL
);

CREATE INDEX alert_silences_by_end ON alert_silences (ends_at);

-- Alert channels and event subscriptions.
CREATE TABLE receivers (
    id {identity},
    purpose TEXT NOT NULL,
    name TEXT NOT NULL,
    enabled BOOLEAN NOT NULL,
    -- The URL and the secret, which sending needs as they are.
    settings TEXT NOT NULL,
    language TEXT NOT NULL,
    kinds TEXT NOT NULL,
    -- A subscription has been handed the events up to this one. Null for a channel.
    after_event BIGINT,
    -- The process that is sending to it. The claim lapses with that process's heartbeat.
    sender TEXT,
    rests_until TIMESTAMPTZ NOT NULL,
    last_delivered_at TIMESTAMPTZ,
    failing_since TIMESTAMPTZ,
    last_error TEXT,
    strikes BIGINT NOT NULL
);

-- The outbox of messages. An event leaves it once delivered; an alert stays as history.
CREATE TABLE deliveries (
    id {identity},
    receiver_id BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    title TEXT NOT NULL,
    lines TEXT NOT NULL,
    data TEXT NOT NULL,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at TIMESTAMPTZ,
    last_error TEXT
);

CREATE INDEX deliveries_by_receiver ON deliveries (receiver_id, id);
CREATE INDEX deliveries_pending ON deliveries (receiver_id, id) WHERE due_at IS NOT NULL;

-- Only what differs from the defaults.
CREATE TABLE retention (
    records TEXT PRIMARY KEY,
    enabled BOOLEAN NOT NULL,
    days INTEGER NOT NULL
);

-- One row. Whoever starts or advances a run locks it first.
CREATE TABLE cleanup (
    id INTEGER PRIMARY KEY,
    last_started_at TIMESTAMPTZ NOT NULL,
    -- A feed cursor before this event has missed some.
    last_removed_event BIGINT NOT NULL
);
INSERT INTO cleanup VALUES (1, {now}, 0);

CREATE TABLE cleanup_runs (
    id {identity},
    operator TEXT,
    started_at TIMESTAMPTZ NOT NULL,
    finished_at TIMESTAMPTZ,
    working_on TEXT,
    after_key BIGINT NOT NULL,
    removed TEXT NOT NULL
);
