"""Throwaway processes on loopback: PostgreSQL, Redis and the carrier simulator."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("SIMPOLL_BINARY", ROOT / "target/release/simpoll")).resolve()
TOKEN = "bench-admin-token"

_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(method: str, url: str, body: object = None) -> Any:
    return send(method, url, None if body is None else json.dumps(body).encode())


def send(method: str, url: str, data: bytes | None) -> Any:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    with _opener.open(urllib.request.Request(url, data, headers, method=method)) as response:
        return json.loads(response.read() or "null")


def wait_until(condition: Callable[[], object], patience: float = 900, pause: float = 0.02) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {patience} s")
        time.sleep(pause)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True).strip()


@contextmanager
def running(*command: object, stop: int = signal.SIGTERM, **options: Any) -> Iterator[int]:
    """Yields the process id."""
    options.setdefault("stdout", subprocess.DEVNULL)
    with subprocess.Popen([str(word) for word in command], **options) as child:
        try:
            yield child.pid
        finally:
            child.send_signal(stop)


@dataclass
class Postgres:
    url: str
    pid: int

    def sql(self, statement: str) -> str:
        return output("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement, self.url)


@dataclass
class Redis:
    port: int
    pid: int

    def command(self, *words: str) -> str:
        return output("redis-cli", "-p", self.port, *words)

    def used_bytes(self) -> int:
        return int(self.command("info", "memory").split("used_memory:")[1].split()[0])


@dataclass
class Gateway:
    url: str
    pid: int

    def stats(self) -> Any:
        return call("GET", f"{self.url}/sim/stats")

    def calls(self) -> int:
        return int(self.stats()["calls"])

    def reset_peaks(self) -> Any:
        return call("POST", f"{self.url}/sim/reset-peaks")

    def set_latency(self, latency: str) -> None:
        call("PATCH", f"{self.url}/sim/settings", {"latency": latency})


@contextmanager
def postgres() -> Iterator[Postgres]:
    """Every setting is the default, so each commit waits for the disk."""
    programs, port = Path(output("pg_config", "--bindir")), free_port()
    with tempfile.TemporaryDirectory(prefix="simpoll-bench-") as folder:
        options: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        create = [str(programs / "initdb"), "--auth=trust", "--username=postgres", "--no-locale"]
        subprocess.run([*create, "--encoding=UTF8", "--no-sync", "data"], check=True, **options)
        start = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""]
        with running(*start, stop=signal.SIGQUIT, stderr=subprocess.DEVNULL, **options) as pid:
            probe = [str(programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(probe, check=False).returncode == 0, 60)
            yield Postgres(f"postgres://postgres@127.0.0.1:{port}/postgres", pid)


@contextmanager
def redis() -> Iterator[Redis]:
    """Without persistence, which simpoll does not need."""
    port = free_port()
    with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "") as pid:
        wait_until(lambda: listens(port), 60)
        yield Redis(port, pid)


@contextmanager
def gateway(*flags: str, record_cards: bool = False) -> Iterator[Gateway]:
    port = free_port()
    address = f"--listen=127.0.0.1:{port}"
    record = f"--record-cards={str(record_cards).lower()}"
    with running(BINARY, "sim", address, record, "--rising-usage", *flags) as pid:
        wait_until(lambda: listens(port), 60)
        yield Gateway(f"http://127.0.0.1:{port}", pid)
