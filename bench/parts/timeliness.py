"""Whether slots stay busy while cards are due, and cards are asked about when they fall due."""

import time
from contextlib import ExitStack
from datetime import UTC, datetime

from measure import percentile, report, throughput
from product import iccid, installation
from servers import call, wait_until

LIMIT = 50


def slots(deployment: str, workers: int) -> None:
    """A backlog, 100 ms of latency and 50 slots, which allow 500 checks a second."""
    cards = 100_000
    with installation(deployment) as simpoll, ExitStack() as servers:
        pid = servers.enter_context(simpoll.serve())
        for _ in range(workers - 1):
            servers.enter_context(simpoll.serve("worker"))
        simpoll.only_check(real_name=3600)
        simpoll.release(LIMIT, "100ms")
        simpoll.import_cards(cards)
        figures = throughput(simpoll.gateway, cards, simpoll.pids(pid), seconds=4)
        stats = simpoll.gateway.stats()
    busy = round(100 * stats["mean_in_flight"] / LIMIT, 1)
    rate = figures["checks_per_second"]
    figures = {"checks_per_second": rate, "busy_percent": busy, "peak_in_flight": stats["peak"]}
    report(f"slots, {deployment}", {"workers": workers, **figures})


def due_to_asked(deployment: str) -> None:
    """An upper bound: the time between two calls for a card, less its interval."""
    interval = 2
    with installation(deployment, record_cards=True) as simpoll, simpoll.serve():
        simpoll.only_check()
        simpoll.import_cards(2000)
        simpoll.scatter("last_realname_check_at", interval)
        simpoll.only_check(real_name=interval)
        wait_until(lambda: simpoll.gateway.calls() > 14_000, pause=0.5)
        calls = call("GET", f"{simpoll.gateway.url}/sim/calls")["items"]
    last: dict[str, datetime] = {}
    delays = []
    for asked in calls:
        card, at = asked["iccids"][0], datetime.fromisoformat(asked["at"])
        if card in last:
            delays.append(((at - last[card]).total_seconds() - interval) * 1000)
        last[card] = at
    figures = {f"p{rank}_ms": round(percentile(delays, rank), 1) for rank in (50, 99)}
    report(f"due to asked, {deployment}", {"samples": len(delays), **figures})


def behind_a_backlog(deployment: str, backlog: int) -> None:
    """1,000 cards with a 30 s interval, while the backlog would fill the 50 slots many times."""
    with installation(deployment) as simpoll, simpoll.serve():
        simpoll.only_check(real_name=3600)
        checks = {"real_name_check_enabled": True, "real_name_check_interval": 30}
        simpoll.api("POST", "/configs", {"name": "fast", "priority": 1, "tag": "fast", **checks})
        simpoll.release(LIMIT, "100ms")
        simpoll.import_cards(backlog)
        for number in range(1000):
            simpoll.api("POST", "/cards", {"iccid": iccid(backlog + 1 + number), "tags": ["fast"]})
        longest, end = 0.0, time.monotonic() + 70
        while time.monotonic() < end:
            now = datetime.now(UTC)
            for card in simpoll.api("GET", "/cards?tag=fast&limit=1000")["items"]:
                since = datetime.fromisoformat(card["last_realname_check_at"] or card["created_at"])
                longest = max(longest, (now - since).total_seconds())
            time.sleep(0.2)
        due = simpoll.api("GET", "/queues")["items"][0]["due"]
    report(f"behind a backlog, {deployment}", {"due": due, "longest_gap_s": round(longest, 1)})
