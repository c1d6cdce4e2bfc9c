"""What it costs to generate the catalog's outputs, and how much Rust they hold."""

import shutil
from pathlib import Path

from common import WORK, Cost, records, run, rust_axum, table, typespec, typical


def build(folder: Path) -> Cost:
    shutil.rmtree(folder / "generated", ignore_errors=True)
    return run(folder, "opgen", "build")


def row(name: str, cost: Cost) -> list[str]:
    return [name, f"{cost.cpu:.2f} s", f"{cost.mebibytes:,.0f} MiB"]


def lines(folder: Path) -> str:
    count = sum(len(file.read_text().splitlines()) for file in folder.rglob("*.rs"))
    return f"{count / 1000:.0f}"


def main() -> None:
    small, large = records(1000), records(10_000)
    table(
        ["generating", "CPU", "peak memory"],
        row("`opgen build`, 1,000 operations", typical(5, lambda: build(small))),
        row("`opgen check`, 1,000", typical(5, lambda: run(small, "opgen", "check"))),
        row("`opgen build`, 10,000", typical(3, lambda: build(large))),
        row("TypeSpec, 1,000, OpenAPI alone", typical(3, lambda: typespec(1000))),
        row("rust-axum, 1,000", rust_axum(1000)),
    )
    table(
        ["generated Rust", "lines an operation"],
        ["opgen, the runtime aside", lines(small / "generated/src")],
        ["rust-axum", lines(WORK / "rust-axum-1000/src")],
    )


if __name__ == "__main__":
    main()
