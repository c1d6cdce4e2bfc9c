"""What a filtered page of receipts costs, with few of them and with many."""

import http.client
import json
import subprocess
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from itertools import combinations
from statistics import median
from urllib.parse import urlencode, urlsplit

from common import table
from till import CALLERS, STORES, Till, build, opened

SIZES = (10_000, 1_000_000)
ROUNDS = 21
PAGE = 20
SPAN = 30 * 86_400_000
START = 1_700_000_000_000
# What a filter is set to. Each finds the same 100 rows at least, whatever the store's size.
FILTERS = {"caller": "c1", "operation": "till.mint", "status": "unknown"}


def fill(till: Till, count: int) -> None:
    """The receipts of 30 days. A hundred match every filter, and no other has their status."""
    with till.serving() as server:
        till.healthy(server.url + "/pay", 1, 1)
    rare = f"n % {count // 100} = 0"
    till.copy(
        "opgen_receipts",
        count,
        {
            "id": "substr(id, 1, 14) || (100000000000 + n)",
            "created_at": f"{START} + n * {SPAN // count}",
            "caller": f"CASE WHEN {rare} THEN 'c1' ELSE 'c' || n % {CALLERS} END",
            "operation": f"CASE WHEN {rare} OR n % 3 = 0 THEN 'till.mint' ELSE 'till.pay' END",
            "status": f"CASE WHEN {rare} THEN 'unknown' WHEN n % 9 = 0 THEN 'failed' ELSE status END",
        },
    )
    till.analyze()


def moment(share: float) -> str:
    seconds = (START + SPAN * share) / 1000
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def queries() -> dict[str, list[dict[str, str]]]:
    """By their row of the table."""
    names = [it for size in range(4) for it in combinations(FILTERS, size)]
    chosen = [{name: FILTERS[name] for name in it} for it in names]
    times = {"since": moment(0.1), "until": moment(0.5)}
    cursor = {"cursor": f"{START + SPAN // 3}."}
    return {
        "no filter": chosen[:1],
        "caller, operation and status, in 7 combinations": chosen[1:],
        "those 8, between two times": [it | times for it in chosen],
        "those 8, from a cursor two thirds down": [it | cursor for it in chosen],
        "a filter that finds nothing, in 3 ways": [
            {"caller": "nobody"},
            {"operation": "till.book", "caller": "c1"},
            {"status": "never"},
        ],
    }


def timed(
    connection: http.client.HTTPConnection, token: str, query: str
) -> tuple[float, int]:
    began = time.perf_counter()
    connection.request(
        "GET", f"/_ops/receipts?{query}", headers={"Authorization": f"Bearer {token}"}
    )
    body = connection.getresponse().read()
    return (time.perf_counter() - began) * 1000, len(json.loads(body)["receipts"])


def reviewer(till: Till) -> str:
    flags = ["--name", "rita", "--kind", "human", "--scope", "ops:approve"]
    create = [str(till.program), "tokens", "create", "--store", till.store, *flags]
    return str(json.loads(subprocess.check_output(create))["token"])


def measure(stack: ExitStack, tills: list[Till]) -> list[list[str]]:
    servers = [stack.enter_context(it.serving()) for it in tills]
    connections = [
        stack.enter_context(
            closing(http.client.HTTPConnection(urlsplit(it.url).netloc))
        )
        for it in servers
    ]
    reviewers, agents = [reviewer(it) for it in tills], [it.tokens[1] for it in tills]
    cases = [(name, reviewers, group) for name, group in queries().items()]
    cases.append(
        (
            "an agent's own, in all those ways",
            agents,
            [it for case in cases for it in case[2]],
        )
    )
    rows = []
    for name, tokens, group in cases:
        pairs = []
        for query in map(urlencode, group):
            rounds = [
                [timed(*it, query) for it in zip(connections, tokens)]
                for _ in range(ROUNDS)
            ]
            if (found := {it[1] for one in rounds for it in one}) not in ({0}, {PAGE}):
                raise SystemExit(f"{query} gave pages of {found} rows")
            pairs.append([median(it[0] for it in one) for one in zip(*rounds)])
        slowest = [f"{max(it):.2f} ms" for it in zip(*pairs)]
        rows.append([name, *slowest, f"{max(many / few for few, many in pairs):.2f}"])
    return rows


def main() -> None:
    program = build()
    for kind in STORES:
        with ExitStack() as stack:
            tills = [stack.enter_context(opened(program, kind)) for _ in SIZES]
            for till, size in zip(tills, SIZES):
                fill(till, size)
            rows = measure(stack, tills)
        table(
            [f"{kind}, the slowest page", *(f"{it:,}" for it in SIZES), "worst ratio"],
            *rows,
        )


if __name__ == "__main__":
    main()
