"""One large fleet, from its import to lying idle. Each step uses what the one before left."""

import time
from datetime import datetime

from measure import Figures, cpu_seconds, memory_mib, report, throughput, timed
from parts import operating
from product import Installation, installation
from servers import wait_until

HOUR = 3600
# Hourly checks of ten million cards come to 2,778 a second, and each takes 100 ms.
HOURLY_SLOTS = 278
IDLE_SECONDS = 20


def run(deployment: str, cards: int) -> None:
    with installation(deployment) as simpoll:

        def note(measure: str, figures: Figures) -> None:
            report(f"{measure}, {deployment}", {"cards": cards, **figures})

        with simpoll.serve() as pid:
            simpoll.only_check(real_name=HOUR)
            simpoll.hold()
            rate = round(cards / simpoll.import_cards(cards))
            note("import", {"per_second": rate, "peak_memory_mib": memory_mib(pid, "VmHWM")})
        simpoll.settle()
        note("cold start", cold_start(simpoll))
        with simpoll.serve() as pid:
            simpoll.release()
            note("real-name", throughput(simpoll.gateway, cards // 3, simpoll.pids(pid)))
            simpoll.hold()
        simpoll.expect_all_written("last_realname_check_at")

        with simpoll.serve(log="info") as pid:
            simpoll.release()
            note("real-name with logs", throughput(simpoll.gateway, cards // 3, simpoll.pids(pid)))
            simpoll.release(HOURLY_SLOTS, "100ms")
            note("reads while polling", operating.reads(simpoll, cards))
            note("export", operating.export(simpoll, cards))
        with simpoll.serve() as pid:
            simpoll.wait_for_queues()
            note("console", operating.console(simpoll))
            note("trigger", operating.trigger(simpoll))
            simpoll.release(HOURLY_SLOTS, "100ms")
            note("config change", config_change(simpoll))
            note("memory with three checks", memory(simpoll, pid, cards))
            simpoll.hold()
        note("idle", idle(simpoll))


def cold_start(simpoll: Installation) -> Figures:
    """With no queues, every card due, and the default 50 slots at 100 ms."""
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


def config_change(simpoll: Installation) -> Figures:
    """Every card gains two checks."""
    answered = timed(lambda: simpoll.only_check(real_name=HOUR, card_data=HOUR, package=HOUR))
    started, seconds = time.monotonic(), []
    while simpoll.api("GET", "/queues")["fill_progress"] < 100:
        calls = simpoll.gateway.calls()
        time.sleep(1)
        seconds.append(simpoll.gateway.calls() - calls)
    done = round(time.monotonic() - started, 1)
    slowest = min(seconds, default=None)
    return {"answer_ms": round(answered * 1000), "done_s": done, "slowest_second": slowest}


def memory(simpoll: Installation, pid: int, cards: int) -> Figures:
    figures: Figures = {"peak_memory_mib": memory_mib(pid, "VmHWM")}
    if simpoll.redis:
        figures["redis_bytes_per_card"] = simpoll.redis.used_bytes() // cards
        figures["cached_cards"] = int(simpoll.redis.command("DBSIZE"))
    return figures


def idle(simpoll: Installation) -> Figures:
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
        time.sleep(IDLE_SECONDS)
        percent = {
            name: round(100 * (cpu_seconds(pid) - before[name]) / IDLE_SECONDS, 2)
            for name, pid in pids.items()
        }
        return {"percent_of_a_core": percent, "calls": simpoll.gateway.calls() - calls}
