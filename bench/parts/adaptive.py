"""A buyer behind a warehouse of idle stock, and the forecast against the calls that follow."""

import os
import time
from unittest.mock import patch

from measure import report
from product import Installation, iccid, installation
from servers import call, wait_until

STOCK = 100_000
BASE_INTERVAL = 30
PACED = {"MAX_RATE": "20"}

# Each has its account's settings, the latency, the slots of each task type, and its intervals.
FORECASTS = {
    "max_rate": (PACED, "50ms", 50, {"real_name": 5}),
    "max_rate shared by two checks": (PACED, "50ms", 50, {"real_name": 5, "card_data": 5}),
    "max_concurrency": ({"MAX_CONCURRENCY": "6"}, "200ms", 50, {"real_name": 5}),
    "slots": ({}, "200ms", 10, {"real_name": 5}),
    "below capacity": ({}, "50ms", 50, {"real_name": 10}),
}


def buyers(deployment: str) -> None:
    """The default configs. Each buyer is triggered, and gets verified a little later."""
    with (
        patch.dict(os.environ, account(PACED)),
        installation(deployment, record_cards=True) as simpoll,
        simpoll.serve(),
    ):
        simpoll.import_cards(STOCK)
        # From here on, stock that has been checked once competes for the newest end of the queue.
        time.sleep(BASE_INTERVAL)
        pause = {iccid(STOCK // 2 + seconds): seconds for seconds in (1, 5, 10, 20, 35)}
        verify_at: dict[str, float] = {}
        noticed_after: dict[str, float] = {}
        for card, seconds in pause.items():
            simpoll.api("POST", f"/cards/{card}/check")
            verify_at[card] = time.monotonic() + seconds

        def all_noticed() -> bool:
            for card in pause.keys() - noticed_after.keys():
                if (since := time.monotonic() - verify_at[card]) >= 0:
                    at_carrier = f"{simpoll.gateway.url}/sim/cards/{card}"
                    call("PATCH", at_carrier, {"real_name_status": 1})
                    if simpoll.api("GET", f"/cards/{card}")["real_name_status"] == 1:
                        noticed_after[card] = round(since, 1)
            return len(noticed_after) == len(pause)

        wait_until(all_noticed, patience=300, pause=0.1)
        figures = {
            "cards": STOCK,
            "verified_after_trigger": list(pause.values()),
            "noticed_after": [noticed_after[card] for card in pause],
            "busiest_second": simpoll.gateway.stats()["busiest_second"],
        }
    report(f"buyers behind idle stock, {deployment}", figures)
    if max(noticed_after.values()) > BASE_INTERVAL + 5:
        raise RuntimeError("a buyer was noticed too late")


def forecast(deployment: str) -> None:
    for name, (settings, latency, slots, intervals) in FORECASTS.items():
        with (
            patch.dict(os.environ, account(settings)),
            installation(deployment, f"--latency={latency}") as simpoll,
            simpoll.serve(),
        ):
            simpoll.only_check(**intervals)
            simpoll.set_limits(slots)
            simpoll.import_cards(500)
            time.sleep(5)
            lanes = simpoll.api("GET", "/forecast")["items"]
            expected = [round(lane["expected_rate"], 1) for lane in lanes]
            measured = rates(simpoll, seconds=20)[: len(lanes)]
        report(f"forecast, {name}, {deployment}", {"expected": expected, "measured": measured})
        if any(abs(one / other - 1) > 0.1 for one, other in zip(expected, measured, strict=True)):
            raise RuntimeError("the forecast is off by more than a tenth")


def rates(simpoll: Installation, seconds: int) -> list[float]:
    """Real-name calls and usage calls a second, as the gateway counts them."""

    def calls() -> list[int]:
        by_kind = simpoll.gateway.stats()["by_kind"]
        return [by_kind.get(kind, {}).get("calls", 0) for kind in ("real_name", "usage")]

    before, started = calls(), time.monotonic()
    time.sleep(seconds)
    after, took = calls(), time.monotonic() - started
    return [round((last - first) / took, 1) for first, last in zip(before, after, strict=True)]


def account(settings: dict[str, str]) -> dict[str, str]:
    return {f"SIMPOLL_ACCOUNTS__DEFAULT__{key}": value for key, value in settings.items()}
