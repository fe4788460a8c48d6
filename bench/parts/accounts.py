"""An account's rate as the carrier sees it, and what a failing account costs a healthy one."""

import os
from contextlib import ExitStack
from unittest.mock import patch

import servers
from measure import calls_a_second, report
from product import iccid, installation
from servers import call, wait_until

FAULTS = {
    "hangs": "hang",
    "answers 429": {"throttled": {"retry_after": "1s"}},
    "has a wrong password": "wrong_password",
}


def rate(deployment: str, seconds: float = 30) -> None:
    """A backlog on an account that is limited to 20 calls a second."""
    workers = 3 if deployment == "cluster" else 1
    limit = {"SIMPOLL_ACCOUNTS__DEFAULT__MAX_RATE": "20"}
    with (
        patch.dict(os.environ, limit),
        installation(deployment, "--latency=100ms") as simpoll,
        ExitStack() as running,
    ):
        for role in ["all", "worker", "worker"][:workers]:
            running.enter_context(simpoll.serve(role))
        simpoll.import_cards(5000)
        wait_until(lambda: simpoll.gateway.calls() > 0)
        mean = round(calls_a_second(simpoll.gateway, seconds), 2)
        busiest = simpoll.gateway.stats()["busiest_second"]
    figures = {"workers": workers, "calls_per_second": mean, "busiest_second": busiest}
    report(f"account rate, {deployment}", figures)


def isolation(deployment: str, seconds: float = 10) -> None:
    """Two accounts with backlogs share 50 slots, at a latency of 100 ms."""
    with servers.gateway() as other:
        settings = {"CONNECTOR": "gateway", "BASE_URL": other.url, "TIMEOUT": "2s"}
        account = {f"SIMPOLL_ACCOUNTS__OTHER__{key}": text for key, text in settings.items()}
        with (
            patch.dict(os.environ, account),
            installation(deployment, "--latency=100ms") as simpoll,
            simpoll.serve(),
        ):
            simpoll.only_check(real_name=1)
            simpoll.import_cards(5000)
            alone = calls_a_second(simpoll.gateway, seconds)
            figures = {"calls_per_second_alone": round(alone)}
            for number in range(200):
                card = {"iccid": iccid(1_000_000 + number), "account": "other"}
                simpoll.api("POST", "/cards", card)
            for name, fault in FAULTS.items():
                call("PUT", f"{other.url}/sim/fault", {"fault": fault})
                wait_until(lambda: simpoll.api("GET", "/accounts/other")["state"] != "ok")
                kept = calls_a_second(simpoll.gateway, seconds) / alone
                figures[f"percent_while_the_other_{name.replace(' ', '_')}"] = round(100 * kept)
                call("DELETE", f"{other.url}/sim/fault")
                wait_until(lambda: simpoll.api("GET", "/accounts/other")["state"] == "ok")
    report(f"account isolation, {deployment}", figures)
