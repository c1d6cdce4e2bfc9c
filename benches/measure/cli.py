"""How long the generated CLI takes to start, check a command and print its request."""

from common import TARGET, records, run, table, typical, workspace

COMMAND = "area0 search item-1 --name a --count 1 --status active --dry-run"


def start(operations: int) -> list[str]:
    folder = records(operations, f"cli-{operations}")
    workspace(folder)
    flags = ["--release", "--no-default-features", "--features", "cli"]
    run(folder / "generated", "cargo", "build", *flags)
    command = [str(TARGET / "release/catalog"), *COMMAND.split()]
    cost = typical(
        201, lambda: run(folder, *command, CATALOG_BASE_URL="http://127.0.0.1:1")
    )
    return [f"{operations:,} operations", f"{cost.wall * 1000:.1f} ms"]


if __name__ == "__main__":
    table(["the CLI's start", "elapsed"], start(10), start(1000))
