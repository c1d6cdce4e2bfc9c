"""Mutations with a new key and a signed receipt each, beside those of the last release."""

from statistics import median

from common import table
from till import CALLERS, STORES, Till, build, build_release, opened


def measure(till: Till) -> tuple[float, float, float]:
    with till.serving() as server:
        url, alone = server.url + "/pay", till._replace(tokens=till.tokens[:1])
        till.healthy(url, CALLERS, 1)
        return (
            till.healthy(url, CALLERS, 4).paid,
            alone.healthy(url, CALLERS, 2).paid,
            alone.healthy(url, 1, 2).milliseconds,
        )


def main() -> None:
    programs = {"the last release": build_release(), "now": build()}
    rows = []
    for kind in STORES:
        rounds: dict[str, list[tuple[float, ...]]] = {name: [] for name in programs}
        for _ in range(7):
            for name, program in programs.items():
                with opened(program, kind) as till:
                    rounds[name].append(measure(till))
        for name, found in rounds.items():
            many, one, lone = map(median, zip(*found))
            rows.append(
                [f"{kind}, {name}", f"{many:,.0f}", f"{one:,.0f}", f"{lone:.2f} ms"]
            )
    head = [
        f"a second, {CALLERS} callers",
        f"one caller, {CALLERS} at once",
        "a lone call",
    ]
    table(["keyed mutations", *head], *rows)


if __name__ == "__main__":
    main()
