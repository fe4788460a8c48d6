"""From the reading that exhausts a package to the stop call, and from a top-up to the resume."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from measure import Figures, percentile, report
from product import Installation, iccid, installation
from servers import call, wait_until

PROBES = 200
PAUSE_SECONDS = 0.05
RENEWALS = 100_000


def latency(deployment: str) -> None:
    with installation(deployment, "--latency", "20ms") as simpoll, simpoll.serve():
        settings = {"record_cards": True, "rising_usage": False}
        call("PATCH", f"{simpoll.gateway.url}/sim/settings", settings)
        simpoll.only_check(card_data=2)
        simpoll.api("PUT", "/policies/account/default", {"brake_budget": 2 * PROBES})
        simpoll.import_cards(2 * PROBES)
        sell_to(simpoll, {}, period="cycle")
        first, second = (range(start, start + PROBES) for start in (1, 1 + PROBES))
        figures = {"stop": exhaust(simpoll, first)}
        exhaust(simpoll, second)
        for config in simpoll.api("GET", "/configs")["items"]:
            simpoll.api("DELETE", f"/configs/{config['id']}")
        figures["resume"] = top_up(simpoll, first)

        renew_many(simpoll)
        figures["resume_behind_renewals"] = top_up(simpoll, second)
        waiting = simpoll.sql("SELECT count(*) FROM card_commands WHERE state = 'queued'")
    report(f"stop and resume, {deployment}", {**figures, "renewals_still_waiting": int(waiting)})


def sell_to(simpoll: Installation, cards: dict[str, str], **terms: str) -> None:
    order = {"filter": cards, "reference": "bench", "allowance_bytes": 100, **terms}
    simpoll.api("POST", "/packages/bulk", order)


def exhaust(simpoll: Installation, numbers: range) -> Figures:
    """The clock starts when the gateway gets the usage call, 20 ms before it answers."""
    spent_at = {}
    for number in numbers:
        call("PATCH", f"{simpoll.gateway.url}/sim/cards/{iccid(number)}", {"used_bytes": 100})
        spent_at[iccid(number)] = time.time()
        time.sleep(PAUSE_SECONDS)
    stopped_at = wait_for_calls(simpoll, "stop", set(spent_at))
    read_at: dict[str, float] = {}
    for entry in calls(simpoll):
        card, at = entry["iccids"][0], seconds(entry["at"])
        # It is the first call after the change, unless one that was already out saw the figure.
        before_stop = entry["kind"] == "usage" and at < stopped_at.get(card, 0)
        if before_stop and read_at.get(card, 0) < spent_at[card]:
            read_at[card] = at
    return summary([stopped_at[card] - read_at[card] for card in spent_at])


def wait_for_our_stop(simpoll: Installation, card: str) -> None:
    wait_until(lambda: simpoll.api("GET", f"/cards/{card}")["our_stop"])


def top_up(simpoll: Installation, numbers: range) -> Figures:
    """The clock starts before the request is sent."""
    bought_at = {}
    for card in map(iccid, numbers):
        wait_for_our_stop(simpoll, card)
        bought_at[card] = time.time()
        simpoll.api("POST", "/packages", {"iccid": card, "period": "once", "allowance_bytes": 100})
        time.sleep(PAUSE_SECONDS)
    resumed_at = wait_for_calls(simpoll, "resume", set(bought_at))
    return summary([resumed_at[card] - at for card, at in bought_at.items()])


def renew_many(simpoll: Installation) -> None:
    """Stopped cards whose packages all start at one instant. Returns once their resumes wait."""
    file = simpoll.folder / "stopped.csv"
    rows = (f"{iccid(10_000 + number)},due,stopped,exhausted\n" for number in range(RENEWALS))
    file.write_text("iccid,tags,network_status,stop_reasons\n" + "".join(rows))
    started = datetime.now(UTC)
    simpoll.command("import", file)
    # Selling takes about as long as importing did.
    starts_at = datetime.now(UTC) + 2 * (datetime.now(UTC) - started) + timedelta(seconds=2)
    sell_to(simpoll, {"tag": "due"}, period="once", starts_at=starts_at.isoformat())
    unstarted = "SELECT count(*) FROM packages WHERE state = 'waiting'"
    wait_until(lambda: simpoll.sql(unstarted) == "0", pause=0.5)


def wait_for_calls(simpoll: Installation, kind: str, cards: set[str]) -> dict[str, float]:
    found: dict[str, float] = {}

    def all_found() -> bool:
        for entry in calls(simpoll):
            if entry["kind"] == kind and entry["iccids"][0] in cards:
                found.setdefault(entry["iccids"][0], seconds(entry["at"]))
        return len(found) == len(cards)

    wait_until(all_found, 60, pause=1)
    return found


def calls(simpoll: Installation) -> Any:
    return call("GET", f"{simpoll.gateway.url}/sim/calls")["items"]


def seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def summary(samples: list[float]) -> Figures:
    return {f"p{percent}_ms": round(1000 * percentile(samples, percent)) for percent in (50, 99)}
