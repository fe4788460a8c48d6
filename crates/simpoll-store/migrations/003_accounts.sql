-- Accounts themselves live in the config file, with their secrets.
CREATE TABLE account_pauses (
    account TEXT PRIMARY KEY,
    at TIMESTAMPTZ NOT NULL,
    operator TEXT NOT NULL,
    reason TEXT NOT NULL
);

-- Each worker's own count of its calls, written with its heartbeat while it has any to tell of.
CREATE TABLE account_traffic (
    account TEXT NOT NULL,
    process TEXT NOT NULL,
    at TIMESTAMPTZ NOT NULL,
    requests_10s BIGINT NOT NULL,
    requests_1m BIGINT NOT NULL,
    account_errors_1m BIGINT NOT NULL,
    card_errors_1m BIGINT NOT NULL,
    last_error TEXT,
    last_error_at TIMESTAMPTZ,
    PRIMARY KEY (account, process)
);
