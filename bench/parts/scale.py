"""One large fleet, from its import to lying idle. Each step uses what the one before left."""

import random
import time
from collections.abc import Callable
from datetime import datetime

from measure import cpu_seconds, memory_mib, percentile, report, throughput
from product import Installation, iccid, installation
from servers import wait_until

HOUR = 3600
READS = [
    "/cards",
    "/cards?real_name_status=0&cursor={id}",
    "/cards?real_name_status=1",
    "/cards?network_status=stopped",
    "/cards?card_category=normal&matched_config_id=1&cursor={id}",
    "/cards?tag=none",
    "/cards?has_error=true",
    "/cards?stop_reason=exhausted",
    "/cards?search={tail}",
    "/cards/{iccid}",
    "/cards/{iccid}/timeline",
    "/concurrency",
    "/queues",
    "/stats",
    "/accounts",
    "/packages",
    "/commands",
    "/alerts",
    "/events",
    "/audit",
]


def run(deployment: str, cards: int, with_usage: bool) -> None:
    with installation(deployment) as simpoll:

        def note(measure: str, figures: dict[str, object]) -> None:
            report(f"{measure}, {deployment}", {"cards": cards, **figures})

        with simpoll.serve() as pid:
            simpoll.only_check(real_name=HOUR)
            simpoll.hold()
            rate = round(cards / simpoll.import_cards(cards))
            note("import", {"per_second": rate, "peak_memory_mib": memory_mib(pid, "VmHWM")})
            simpoll.settle()
            simpoll.release()
            note("real-name", throughput(simpoll.gateway, cards // 3, simpoll.pids(pid)))
            simpoll.hold()
        simpoll.expect_all_written("last_realname_check_at")

        note("cold start", cold_start(simpoll))
        with simpoll.serve(log="info") as pid:
            simpoll.release()
            note("real-name with logs", throughput(simpoll.gateway, cards // 3, simpoll.pids(pid)))
            # Hourly checks of ten million cards come to 2,778 a second.
            simpoll.release(limit=278, latency="100ms")
            note("reads while polling", reads(simpoll, cards))
            note("export", export(simpoll, cards))
        with simpoll.serve() as pid:
            simpoll.wait_for_queues()
            note("config change", config_change(simpoll))
            note("memory with three checks", memory(simpoll, pid, cards))
            simpoll.hold()
            if with_usage:
                note("usage", usage(simpoll, pid, cards))
        note("idle", idle(simpoll))


def timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


def cold_start(simpoll: Installation) -> dict[str, object]:
    """With no queues, and the default 50 slots at 100 ms."""
    simpoll.sql("UPDATE tb_polling_concurrency_config SET max_concurrency = 50")
    simpoll.gateway.set_latency("100ms")
    if simpoll.redis:
        simpoll.redis.command("FLUSHALL")
    calls, started = simpoll.gateway.calls(), time.monotonic()
    with simpoll.serve():
        wait_until(lambda: simpoll.gateway.calls() > calls, pause=0.005)
        first_check = time.monotonic() - started
        simpoll.wait_for_queues()
        filled = time.monotonic() - started
        rate = round((simpoll.gateway.calls() - calls) / filled)
        simpoll.hold()
    return {
        "first_check_s": round(first_check, 2),
        "filled_s": round(filled, 1),
        "checks_per_second": rate,
    }


def reads(simpoll: Installation, cards: int) -> dict[str, object]:
    def sample(template: str) -> float:
        number = random.randint(1, cards)
        path = template.format(id=number, iccid=iccid(number), tail=iccid(number)[-6:])
        return 1000 * timed(lambda: simpoll.api("GET", path))

    p99 = {path: round(percentile([sample(path) for _ in range(100)], 99), 1) for path in READS}
    return {"p99_ms": p99}


def export(simpoll: Installation, cards: int) -> dict[str, object]:
    file = simpoll.folder / "export.csv"
    seconds = timed(lambda: simpoll.command("export", file))
    file.unlink()
    return {"per_second": round(cards / seconds)}


def config_change(simpoll: Installation) -> dict[str, object]:
    """Every card gains two checks."""
    answered = timed(lambda: simpoll.only_check(real_name=HOUR, card_data=HOUR, package=HOUR))
    started, slowest = time.monotonic(), float("inf")
    while simpoll.api("GET", "/queues")["fill_progress"] < 100:
        calls = simpoll.gateway.calls()
        time.sleep(1)
        slowest = min(slowest, simpoll.gateway.calls() - calls)
    done = round(time.monotonic() - started, 1)
    return {"answer_ms": round(answered * 1000), "done_s": done, "slowest_second": slowest}


def memory(simpoll: Installation, pid: int, cards: int) -> dict[str, object]:
    figures: dict[str, object] = {"peak_memory_mib": memory_mib(pid, "VmHWM")}
    if simpoll.redis:
        figures["redis_bytes_per_card"] = simpoll.redis.used_bytes() // cards
        figures["cached_cards"] = int(simpoll.redis.command("DBSIZE"))
    return figures


def usage(simpoll: Installation, pid: int, cards: int) -> dict[str, object]:
    simpoll.only_check(card_data=HOUR)
    sold = round(cards / timed(simpoll.sell_packages))
    simpoll.settle()
    simpoll.release()
    figures = throughput(simpoll.gateway, cards // 3, simpoll.pids(pid))
    simpoll.hold()
    return {**figures, "packages_sold_per_second": sold}


def idle(simpoll: Installation) -> dict[str, object]:
    """Every card is queued, and none is due."""
    now = datetime.now().astimezone().isoformat()
    simpoll.sql(f"UPDATE iot_cards SET last_realname_check_at = '{now}'")
    simpoll.settle()
    with simpoll.serve() as pid:
        simpoll.only_check(real_name=HOUR)
        simpoll.wait_for_queues()
        time.sleep(5)
        pids, calls = simpoll.pids(pid), simpoll.gateway.calls()
        before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        time.sleep(20)
        percent = {
            name: round(5 * (cpu_seconds(pid) - before[name]), 2) for name, pid in pids.items()
        }
        return {"percent_of_a_core": percent, "calls": simpoll.gateway.calls() - calls}
