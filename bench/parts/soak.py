"""Steady polling of cards that fall due in random order, many times over."""

from measure import calls_a_second, memory_mib, report
from product import Installation, installation

CARDS = 300_000
INTERVAL = 30


def run(deployment: str, minutes: int) -> None:
    with installation(deployment, "--jitter=10ms") as simpoll, simpoll.serve() as pid:
        simpoll.only_check()
        simpoll.import_cards(CARDS)
        simpoll.scatter("last_realname_check_at", INTERVAL)
        simpoll.only_check(real_name=INTERVAL)
        simpoll.release()
        for minute in range(1, minutes + 1):
            rate = round(calls_a_second(simpoll.gateway, 60))
            figures = {"minute": minute, "checks_per_second": rate, "memory_mib": memory_mib(pid)}
            report(f"soak, {deployment}", {**figures, **sizes(simpoll)})


def sizes(simpoll: Installation) -> dict[str, int]:
    if not (simpoll.postgres and simpoll.redis):
        return {"storage_mib": (simpoll.folder / "simpoll.db").stat().st_size >> 20}
    updates = (
        "SELECT n_tup_upd - n_tup_hot_upd FROM pg_stat_user_tables WHERE relname = 'iot_cards'"
    )
    return {
        "storage_mib": int(simpoll.sql("SELECT pg_total_relation_size('iot_cards')")) >> 20,
        "updates_that_touched_an_index": int(simpoll.sql(updates)),
        "redis_mib": simpoll.redis.used_bytes() >> 20,
    }
