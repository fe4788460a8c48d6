"""What operators do to a large fleet while it is being polled."""

import json
import random
import statistics
import subprocess
import time

from measure import Figures, calls_a_second, percentile, timed
from product import Installation, iccid
from servers import ROOT, TOKEN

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
    "/cards/count?real_name_status=0",
    "/cards/{iccid}",
    "/cards/{iccid}/timeline",
    "/concurrency",
    "/queues",
    "/stats",
    "/stats/history",
    "/forecast",
    "/accounts",
    "/packages",
    "/commands",
    "/triggers",
    "/alerts",
    "/events",
    "/audit",
    "/cleanup/retention/events/preview",
]


def reads(simpoll: Installation, cards: int) -> Figures:
    def sample(template: str) -> float:
        number = random.randint(1, cards)
        path = template.format(id=number, iccid=iccid(number), tail=iccid(number)[-6:])
        return 1000 * timed(lambda: simpoll.api("GET", path))

    p99 = {path: round(percentile([sample(path) for _ in range(100)], 99), 1) for path in READS}
    return {"p99_ms": p99}


def export(simpoll: Installation, cards: int) -> Figures:
    file = simpoll.folder / "export.csv"
    seconds = timed(lambda: simpoll.command("export", file))
    file.unlink()
    return {"per_second": round(cards / seconds)}


def trigger(simpoll: Installation) -> Figures:
    """For every card. It is cancelled after ten seconds."""
    started = time.monotonic()
    made = simpoll.api("POST", "/triggers", {"task_type": "realname", "filter": {}})
    answered = time.monotonic() - started
    time.sleep(10)
    done = simpoll.api("POST", f"/triggers/{made['id']}/cancel")["succeeded"]
    rate = round(done / (time.monotonic() - started))
    return {"answer_ms": round(answered * 1000), "checks_per_second": rate}


def console(simpoll: Installation) -> Figures:
    """Chromium shares the cores with the servers. It leaves polling at full speed."""
    folder = ROOT / "console"
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "ci", "--silent"], cwd=folder, check=True)

    def full_speed() -> int:
        simpoll.release()
        return round(statistics.median(calls_a_second(simpoll.gateway, 3) for _ in range(3)))

    command = ["node", "scripts/watch.js", simpoll.url, TOKEN]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as browser:
        assert browser.stdout
        loads = json.loads(browser.stdout.readline())
        watched = full_speed()
        browser.terminate()
    return {"overview_ms": loads, "checks_per_second": {"open": watched, "closed": full_speed()}}
