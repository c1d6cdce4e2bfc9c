"""What the generated crate costs to compile, with its dependencies built."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from common import (
    NOW,
    WORK,
    Cost,
    Tool,
    middle,
    records,
    release,
    run,
    rust_axum,
    table,
    typespec,
    workspace,
)

OPERATIONS = 300


def check(crate: Path) -> Cost:
    def again() -> Cost:
        (crate / "src/lib.rs").touch()
        return run(crate, "cargo", "check", "--lib", CARGO_INCREMENTAL="0")

    again()
    return again()


def editing(name: str, tool: Tool, profiles: bool = True) -> Callable[[], Cost]:
    """From one more field in one record to a new server, by a debug build."""
    folder = records(OPERATIONS, name)
    workspace(folder, tool=tool)
    if not profiles:
        manifest = folder / "Cargo.toml"
        manifest.write_text(manifest.read_text().split("\n\n")[0])
    record, fields = folder / "operations/area0.yaml", count()
    command = ["sh", "-c", '"$0" build && cargo build', tool.program]

    def again() -> Cost:
        head = "  properties:\n"
        added = f"{head}    added{next(fields)}: string\n"
        record.write_text(record.read_text().replace(head, added, 1))
        return run(folder, *command, CARGO_TARGET_DIR=str(folder / "target"))

    again()
    return again


def cells(cost: Cost) -> list[str]:
    return [f"{cost.cpu:.1f} s", f"{cost.wall:.1f} s"]


def main() -> None:
    edits = {
        "the last release": editing("edit-release", release()),
        "now": editing("edit", NOW),
        "now, with Cargo's default profile": editing("edit-plain", NOW, False),
    }
    rounds = [[again() for again in edits.values()] for _ in range(5)]
    typespec(OPERATIONS)
    rust_axum(OPERATIONS)
    peer = WORK / f"rust-axum-{OPERATIONS}"
    with (peer / "Cargo.toml").open("a") as manifest:
        manifest.write("\n[workspace]\n")
    table(
        [f"compiling {OPERATIONS} operations", "CPU", "elapsed"],
        ["`cargo check`, opgen", *cells(check(WORK / "edit/generated"))],
        ["`cargo check`, rust-axum", *cells(check(peer))],
        *(
            [f"an edit, {name}", *cells(middle(costs))]
            for name, costs in zip(edits, zip(*rounds))
        ),
    )


if __name__ == "__main__":
    main()
