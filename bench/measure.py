"""Rates counted at the gateway, and what processes cost."""

import json
import os
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from servers import Gateway, wait_until

Figures = dict[str, object]


def report(measure: str, figures: Mapping[str, object]) -> None:
    print(json.dumps({"measure": measure, **figures}), flush=True)


def cpu_seconds(pid: int) -> float:
    """Of a process and all its descendants, dead or alive."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


def memory_mib(pid: int, field: str = "VmRSS") -> int:
    """VmHWM is the peak."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) // 1024


def percentile(samples: list[float], percent: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[percent - 1]


def timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


def calls_a_second(gateway: Gateway, seconds: float) -> float:
    before, started = gateway.calls(), time.monotonic()
    time.sleep(seconds)
    return (gateway.calls() - before) / (time.monotonic() - started)


def throughput(gateway: Gateway, due: int, pids: dict[str, int], seconds: int = 8) -> Figures:
    """The median of three windows after a warm-up.

    A window ends early if it has used its share of the due cards, so that no card is checked twice.
    """

    def window(seconds: float, share: float) -> tuple[int, float]:
        first, started = gateway.calls(), time.monotonic()
        wait_until(
            lambda: time.monotonic() - started > seconds or gateway.calls() - first > due * share,
            pause=0.05,
        )
        return gateway.calls() - first, time.monotonic() - started

    window(min(seconds, 5), 0.1)
    gateway.reset_peaks()
    pids = {**pids, "gateway": gateway.pid}
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    windows = [window(seconds, 0.27) for _ in range(3)]
    spent = {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()}
    checks = sum(calls for calls, _ in windows)
    rates = [round(calls / seconds) for calls, seconds in windows]
    return {
        "checks_per_second": statistics.median(rates),
        "windows": rates,
        "cpu_us_per_check": {name: round(cpu * 1e6 / checks, 1) for name, cpu in spent.items()},
    }
