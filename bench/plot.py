#!/usr/bin/env python3
"""Draws the throughput at a million cards: bench/plot.py < results.jsonl > throughput.svg"""

import json
import statistics
import sys

LABEL_WIDTH, BAR_WIDTH, ROW = 230, 400, 28


def main() -> None:
    runs: dict[str, list[int]] = {}
    for result in map(json.loads, sys.stdin):
        if "windows" in result and result.get("cards") == 1_000_000:
            runs.setdefault(result["measure"], []).append(result["checks_per_second"])
    rates = {measure: round(statistics.median(rates)) for measure, rates in runs.items()}
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 80}" height="{ROW * (len(rates) + 1) + 16}"'
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="{LABEL_WIDTH}" y="22" font-weight="bold">Checks a second</text>')
    for row, (measure, rate) in enumerate(rates.items(), start=1):
        top, width = row * ROW + 8, round(BAR_WIDTH * rate / max(rates.values()))
        colour = "#8c8c8c" if "graphile" in measure else "#1668dc"
        print(f'<text x="{LABEL_WIDTH - 10}" y="{top + 15}" text-anchor="end">{measure}</text>')
        print(f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width}" height="20" fill="{colour}"/>')
        print(f'<text x="{LABEL_WIDTH + width + 8}" y="{top + 15}">{rate:,}</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
