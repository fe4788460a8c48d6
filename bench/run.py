#!/usr/bin/env python3
"""Runs the benchmarks and prints one JSON line for each measure. See docs/benchmarks.md."""

import argparse
import os
import subprocess
from pathlib import Path

from parts import (
    accounts,
    adaptive,
    checks,
    compare,
    files,
    limits,
    peer,
    scale,
    soak,
    stops,
    timeliness,
)
from product import DEPLOYMENTS
from servers import ROOT

PARTS = [
    "peer",
    "real-name",
    "logs",
    "usage",
    "slots",
    "delay",
    "backlog",
    "stops",
    "accounts",
    "adaptive",
    "files",
    "limits",
    "scale",
    "large-usage",
    "soak",
]


def run(part: str, deployment: str, options: argparse.Namespace) -> None:
    match part:
        case "real-name":
            checks.real_name(deployment, options.cards)
        case "logs":
            checks.real_name(deployment, options.cards, log="info")
        case "usage":
            checks.usage(deployment, options.cards)
        case "slots":
            for workers in (1, 3) if deployment == "cluster" else (1,):
                timeliness.slots(deployment, workers)
        case "delay":
            timeliness.due_to_asked(deployment)
        case "stops":
            stops.latency(deployment)
        case "backlog":
            timeliness.behind_a_backlog(deployment, options.cards)
        case "accounts":
            accounts.rate(deployment)
            accounts.isolation(deployment)
        case "adaptive":
            adaptive.buyers(deployment)
            adaptive.forecast(deployment)
        case "files":
            files.run(deployment, options.cards)
        case "limits":
            limits.refusals(deployment)
            if deployment == "cluster":
                limits.outage()
        case "scale":
            scale.run(deployment, options.large_fleet)
        case "large-usage":
            checks.usage(deployment, options.large_fleet)
        case "compare":
            compare.run(deployment, options.baseline.resolve(), options.cards)
        case "soak":
            soak.run(deployment, options.minutes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default"
    )
    parser.add_argument("--on", choices=DEPLOYMENTS, help="only this deployment")
    parser.add_argument("--cards", type=int, default=1_000_000)
    parser.add_argument("--large-fleet", type=int, default=10_000_000, help="for the large parts")
    parser.add_argument("--minutes", type=int, default=15, help="the length of `soak`")
    parser.add_argument("--baseline", type=Path, help="only compare with this other binary")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if "SIMPOLL_BINARY" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    # The caller's own settings could point a run at a real database or carrier.
    for name in [name for name in os.environ if name.startswith("SIMPOLL_")]:
        del os.environ[name]
    for part in ["compare"] if options.baseline else options.parts or PARTS:
        if part == "peer":
            peer.run(options.cards)
        else:
            for deployment in [options.on] if options.on else DEPLOYMENTS:
                run(part, deployment, options)


if __name__ == "__main__":
    main()
