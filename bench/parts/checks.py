"""Checks a second with a backlog, a limit of 200 and no latency."""

from measure import report, throughput, timed
from product import NO_CHECK_LOGS, installation


def real_name(deployment: str, cards: int, log: str = NO_CHECK_LOGS) -> None:
    with installation(deployment) as simpoll:
        with simpoll.serve(log=log) as pid:
            simpoll.only_check(real_name=3600)
            simpoll.hold()
            import_rate = round(cards / simpoll.import_cards(cards))
            simpoll.settle()
            simpoll.release()
            figures = throughput(simpoll.gateway, cards, simpoll.pids(pid))
        simpoll.expect_all_written("last_realname_check_at")
    name = "real-name" if log == NO_CHECK_LOGS else "real-name with logs"
    report(f"{name}, {deployment}", {"cards": cards, **figures, "import_per_second": import_rate})


def usage(deployment: str, cards: int) -> None:
    """Every card has a package, and every reading has grown."""
    with installation(deployment) as simpoll:
        with simpoll.serve() as pid:
            simpoll.only_check()
            simpoll.import_cards(cards)
            sale_rate = round(cards / timed(simpoll.sell_packages))
            simpoll.hold()
            simpoll.only_check(card_data=3600)
            simpoll.settle()
            simpoll.release()
            figures = throughput(simpoll.gateway, cards, simpoll.pids(pid))
        simpoll.expect_all_written("last_card_data_check_at")
        simpoll.expect_all_booked()
    report(f"usage, {deployment}", {"cards": cards, **figures, "sales_per_second": sale_rate})
