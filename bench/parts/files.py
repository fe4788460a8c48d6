"""Imports and exports of a list in no order, with phone numbers, notes and tags."""

import random
from functools import partial

from measure import report, timed
from product import iccid, installation


def run(deployment: str, cards: int) -> None:
    numbers = random.Random(cards).sample(range(10**10), cards)
    rows = [
        f"{iccid(number)},144{number:010},车队 {number % 977},t{number % 9}\n" for number in numbers
    ]
    with installation(deployment) as simpoll, simpoll.serve():
        simpoll.only_check(real_name=3600)
        simpoll.hold()
        csv, workbook = simpoll.folder / "list.csv", simpoll.folder / "list.xlsx"
        csv.write_text("卡号,电话号码,备注,标签\n" + "".join(rows), encoding="gbk")
        steps = {
            "import": ("import", csv),
            "import again": ("import", csv),
            "export XLSX": ("export", workbook),
            "import that": ("import", workbook),
        }
        seconds = {name: timed(partial(simpoll.command, *words)) for name, words in steps.items()}
    rates = {name: round(cards / took) for name, took in seconds.items()}
    report(f"files, {deployment}", {"cards": cards, "per_second": rates})
