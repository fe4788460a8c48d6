"""Two builds side by side. They take short turns, so that the machine's moods hit both alike."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import calls_a_second, report
from product import Installation, installation
from servers import BINARY

TURNS = 12
TURN_SECONDS = 2
WARM_UP_SECONDS = 0.7


@contextmanager
def always_due(deployment: str, binary: Path, cards: int) -> Iterator[Installation]:
    with installation(deployment) as simpoll:
        simpoll.binary = binary
        with simpoll.serve():
            simpoll.only_check(real_name=1)
            simpoll.hold()
            simpoll.import_cards(cards)
            simpoll.settle()
            yield simpoll


def turn(simpoll: Installation) -> float:
    simpoll.release()
    time.sleep(WARM_UP_SECONDS)
    rate = calls_a_second(simpoll.gateway, TURN_SECONDS)
    simpoll.hold()
    return rate


def run(deployment: str, baseline: Path, cards: int) -> None:
    with (
        always_due(deployment, BINARY, cards) as this,
        always_due(deployment, baseline, cards) as other,
    ):
        pairs = [(turn(this), turn(other)) for _ in range(TURNS)]
    ours, theirs = (round(statistics.median(rates)) for rates in zip(*pairs, strict=True))
    quartiles = statistics.quantiles(one / another for one, another in pairs)
    figures = {"checks_per_second": ours, "baseline": theirs}
    ratios = [round(ratio, 3) for ratio in quartiles]
    report(f"compare, {deployment}", {"cards": cards, **figures, "ratio_quartiles": ratios})
