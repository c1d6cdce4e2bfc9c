"""How a store answers and cleans up when it holds many keys and receipts."""

import time
from contextlib import ExitStack
from statistics import median

from common import table
from till import CALLERS, STORES, Till, build, opened

SIZES = (100_000, 1_000_000)
ROUNDS = 5
# Those that are cleaned up in a round: the oldest, whatever the store's size.
EXPIRED = 10_000
DAY = 86_400_000


def fill(till: Till, count: int) -> None:
    with till.serving() as server:
        till.healthy(server.url + "/pay", 1, 1)
    owned = {
        "id": "substr(id, 1, 14) || (100000000000 + n)",
        "caller": f"'c' || n % {CALLERS}",
    }
    till.copy("opgen_receipts", count, owned)
    key = "(n * 2654435761 % 4294967296) || '-0000-0000-0000-' || n"
    days = f"{ROUNDS} - (n - 1) / {EXPIRED}"
    age = f"CASE WHEN {days} > 0 THEN ({days}) * 2 * {DAY} ELSE 0 END"
    changes = {"call_key": key, "ended_at": f"ended_at - {count} + n - {age}"}
    till.copy("opgen_runs", count, owned | changes)
    till.analyze()


def measure(till: Till, days: int) -> tuple[float, float, float]:
    left = (
        "SELECT 1 FROM opgen_runs WHERE uncertain = 0 "
        f"AND ended_at < {int(time.time() * 1000) - days * DAY} ORDER BY ended_at DESC LIMIT 1"
    )
    began = time.perf_counter()
    with till.serving("--retention", f"{days}d") as server:
        while till.execute(left):
            time.sleep(0.01)
        cleaned = EXPIRED / (time.perf_counter() - began)
        url = server.url + "/pay"
        lone = till.healthy(url, 1, 2).milliseconds
        return till.healthy(url, CALLERS, 2).paid, lone, cleaned


def main() -> None:
    program, rows = build(), []
    for kind in STORES:
        with ExitStack() as stack:
            tills = [stack.enter_context(opened(program, kind)) for _ in SIZES]
            for till, size in zip(tills, SIZES):
                fill(till, size)
            ages = range(2 * ROUNDS - 1, 0, -2)
            rounds = [[measure(till, days) for till in tills] for days in ages]
        for size, found in zip(SIZES, zip(*rounds)):
            rate, lone, cleaned = map(median, zip(*found))
            rows.append(
                [
                    f"{kind}, {size:,}",
                    f"{rate:,.0f}",
                    f"{lone:.2f} ms",
                    f"{cleaned:,.0f}",
                ]
            )
    head = ["mutations a second", "a lone call", "keys cleaned up a second"]
    table(["keys and receipts", *head], *rows)


if __name__ == "__main__":
    main()
