"""What the generated crate costs to compile, with its dependencies built."""

from pathlib import Path

from common import (
    WORK,
    Cost,
    records,
    run,
    rust_axum,
    table,
    typespec,
    typical,
    workspace,
)

OPERATIONS = 300


def check(crate: Path) -> list[str]:
    def again() -> Cost:
        (crate / "src/lib.rs").touch()
        return run(crate, "cargo", "check", "--lib", CARGO_INCREMENTAL="0")

    again()
    cost = typical(1, again)
    return [f"{cost.cpu:.1f} s", f"{cost.wall:.1f} s"]


def edit(folder: Path) -> list[str]:
    """From one more field in one record to a new server, by Cargo's default debug build."""
    record = folder / "operations/area0.yaml"
    command = "opgen build && cargo build --package catalog-server"
    fields = iter(["first", "second", "third"])

    def again() -> Cost:
        head = "  properties:\n"
        added = f"{head}    {next(fields)}: string\n"
        record.write_text(record.read_text().replace(head, added, 1))
        return run(folder, "sh", "-c", command, CARGO_INCREMENTAL="1")

    run(folder, "sh", "-c", command, CARGO_INCREMENTAL="1")
    cost = typical(3, again)
    return [f"{cost.cpu:.1f} s", f"{cost.wall:.1f} s"]


def main() -> None:
    folder = records(OPERATIONS)
    workspace(folder)
    typespec(OPERATIONS)
    rust_axum(OPERATIONS)
    peer = WORK / f"rust-axum-{OPERATIONS}"
    with (peer / "Cargo.toml").open("a") as manifest:
        manifest.write("\n[workspace]\n")
    table(
        [f"compiling {OPERATIONS} operations", "CPU", "elapsed"],
        ["`cargo check`, opgen", *check(folder / "generated")],
        ["`cargo check`, rust-axum", *check(peer)],
        ["from editing a field to a rebuilt server, opgen", *edit(folder)],
    )


if __name__ == "__main__":
    main()
