"""The same real-name work on graphile-worker."""

import os
import subprocess

import servers
from measure import report, throughput

FOLDER = servers.ROOT / "bench/peer"
TABLE = """CREATE TABLE iot_cards (
    id bigint PRIMARY KEY, iccid text NOT NULL UNIQUE,
    real_name_status smallint NOT NULL DEFAULT 0, last_realname_check_at timestamptz)"""


def run(cards: int) -> None:
    if not (FOLDER / "node_modules").exists():
        install = ["npm", "install", "--no-package-lock", "--silent"]
        subprocess.run(install, cwd=FOLDER, check=True)
    with servers.postgres() as postgres, servers.gateway() as gateway:
        postgres.sql(TABLE)
        postgres.sql(
            "INSERT INTO iot_cards SELECT n, '8986' || lpad(n::text, 16, '0')"
            f" FROM generate_series(1, {cards}) AS n"
        )
        node = ["node", "--max-semi-space-size=64", FOLDER / "worker.js"]
        settings = [postgres.url, gateway.url, 200]
        servers.output(*node, "fill", *settings)
        postgres.sql("VACUUM ANALYZE")
        postgres.sql("CHECKPOINT")
        env = {**os.environ, "NODE_ENV": "production", "NO_LOG_SUCCESS": "1"}
        with servers.running(*node, "work", *settings, env=env) as pid:
            servers.wait_until(gateway.calls, 60)
            figures = throughput(gateway, cards, {"node": pid, "postgres": postgres.pid})
        written = int(postgres.sql("SELECT count(last_realname_check_at) FROM iot_cards"))
        counts = {"asked": gateway.calls(), "written": written}
        report("real-name, graphile-worker", {"cards": cards, **figures, **counts})
