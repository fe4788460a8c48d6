"""An installation of simpoll, driven as a user would drive it."""

import json
import os
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import servers
from servers import BINARY, TOKEN, Gateway, Postgres, Redis, call, wait_until

DEPLOYMENTS = ("cluster", "embedded")
NO_CHECK_LOGS = "info,simpoll::check=warn"


def iccid(number: int) -> str:
    return f"8986{number:016}"


@dataclass
class Installation:
    folder: Path
    gateway: Gateway
    postgres: Postgres | None
    redis: Redis | None
    port: int = field(default_factory=servers.free_port)
    binary: Path = BINARY

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def environment(self, **more: str) -> dict[str, str]:
        settings = {
            "URL": self.url,
            "TOKEN": TOKEN,
            "ADMIN_TOKEN": TOKEN,
            "DATA_DIR": str(self.folder),
            "ACCOUNTS__DEFAULT__CONNECTOR": "gateway",
            "ACCOUNTS__DEFAULT__BASE_URL": self.gateway.url,
            # Otherwise a fleet's first usage checks would each bring a status read along.
            "ACCOUNTS__DEFAULT__STATUS_EVERY": "0s",
        }
        if self.postgres and self.redis:
            settings["DATABASE_URL"] = self.postgres.url
            settings["REDIS_URL"] = f"redis://127.0.0.1:{self.redis.port}"
        return {**os.environ, **{f"SIMPOLL_{key}": text for key, text in settings.items()}, **more}

    @contextmanager
    def serve(
        self, role: str = "all", log: str = NO_CHECK_LOGS, memory_cap: int | None = None
    ) -> Iterator[int]:
        """Yields the process id. Logs go to a file."""
        capped = ["prlimit", f"--data={memory_cap}"] if memory_cap else []
        port = servers.free_port() if role == "worker" else self.port
        env = self.environment(SIMPOLL_LISTEN=f"127.0.0.1:{port}", RUST_LOG=log)
        with (
            open(self.folder / f"{port}.log", "w") as file,
            servers.running(
                *capped, self.binary, "serve", "--role", role, env=env, stderr=file, cwd=self.folder
            ) as pid,
        ):
            wait_until(lambda: servers.listens(port), 60)
            yield pid

    def pids(self, server: int) -> dict[str, int]:
        if self.postgres and self.redis:
            return {"simpoll": server, "postgres": self.postgres.pid, "redis": self.redis.pid}
        return {"simpoll": server}

    def api(self, method: str, path: str, body: object = None) -> Any:
        return call(method, f"{self.url}/api/v1{path}", body)

    def command(self, *words: object) -> str:
        command = [str(word) for word in (self.binary, *words)]
        return subprocess.check_output(command, env=self.environment(), cwd=self.folder, text=True)

    def sql(self, query: str) -> str:
        if self.postgres:
            return self.postgres.sql(query)
        with closing(sqlite3.connect(self.folder / "simpoll.db", timeout=60)) as database:
            rows = database.execute(query).fetchall()
            database.commit()
            return str(rows[0][0]) if rows else ""

    def scatter(self, column: str, seconds: int) -> None:
        """Gives each card a random time within the last `seconds`."""
        time = f"now() - random() * interval '{seconds} s'"
        if not self.postgres:
            shift = f"(-abs(random() % {seconds * 1000}) / 1000.0) || ' seconds'"
            time = f"strftime('%Y-%m-%dT%H:%M:%f000Z', 'now', {shift})"
        self.sql(f"UPDATE iot_cards SET {column} = {time}")

    def only_check(self, **intervals: int) -> None:
        """Leaves one config, which gives every card these checks."""
        config: dict[str, object] = {"name": "all"}
        for check, seconds in intervals.items():
            config |= {f"{check}_check_enabled": True, f"{check}_check_interval": seconds}
        first, *others = self.api("GET", "/configs")["items"]
        for other in others:
            self.api("DELETE", f"/configs/{other['id']}")
        self.api("PUT", f"/configs/{first['id']}", config)

    def set_limits(self, limit: int) -> None:
        for task_type in ("realname", "carddata"):
            self.api("PUT", f"/concurrency/{task_type}", {"max_concurrency": limit})

    def hold(self) -> None:
        """Lets cards pile up, by slowing polling to a trickle."""
        self.set_limits(1)
        self.gateway.set_latency("200ms")

    def release(self, limit: int = 200, latency: str = "0s") -> None:
        self.wait_for_queues()
        self.gateway.set_latency(latency)
        self.set_limits(limit)

    def settle(self) -> None:
        """Does at once what PostgreSQL would do by itself some time after an import."""
        if self.postgres:
            self.postgres.sql("VACUUM ANALYZE")
            self.postgres.sql("CHECKPOINT")

    def wait_for_queues(self) -> None:
        wait_until(lambda: self.api("GET", "/queues")["fill_progress"] == 100, pause=0.2)

    def import_cards(self, count: int) -> float:
        """Answers with the seconds that `simpoll import` took."""
        file = self.folder / "cards.csv"
        with open(file, "w") as csv:
            csv.write("iccid\n")
            csv.writelines(f"{iccid(number)}\n" for number in range(1, count + 1))
        started = time.monotonic()
        created = json.loads(self.command("import", file, "--json"))["created"]
        seconds = time.monotonic() - started
        file.unlink()
        if created != count:
            raise RuntimeError(f"{created} of {count} cards were imported")
        return seconds

    def sell_packages(self) -> None:
        package = {"name": "1 TB", "period": "cycle", "allowance_bytes": 1 << 40}
        self.api("POST", "/packages/bulk", {"filter": {}, "reference": "bench", **package})

    def expect_all_booked(self) -> None:
        read = int(self.sql("SELECT sum(cycle_used_bytes) FROM iot_cards"))
        booked = int(self.sql("SELECT sum(used_bytes) FROM packages"))
        if not 0 < booked == read:
            raise RuntimeError(f"cards used {read} bytes, and packages were charged {booked}")

    def expect_all_written(self, column: str) -> None:
        """Call it once the server has stopped, and only if no card was checked twice."""
        written = int(self.sql(f"SELECT count({column}) FROM iot_cards"))
        asked = self.gateway.calls()
        if written != asked:
            raise RuntimeError(f"the gateway counted {asked} checks, and {written} are written")


@contextmanager
def installation(
    deployment: str, *gateway_flags: str, record_cards: bool = False
) -> Iterator[Installation]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="simpoll-bench-")))
        gateway = stack.enter_context(servers.gateway(*gateway_flags, record_cards=record_cards))
        cluster = deployment == "cluster"
        postgres = stack.enter_context(servers.postgres()) if cluster else None
        redis = stack.enter_context(servers.redis()) if cluster else None
        yield Installation(folder, gateway, postgres, redis)
