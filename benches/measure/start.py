"""What it costs to install opgen from its source and to build a new project, beside the last release."""

import shutil
import tempfile
from pathlib import Path

from common import INSTALL, ROOT, WORK, Cost, release_source, run, table


def measure(source: Path, root: Path) -> list[str]:
    """Each build starts with an empty `target`, and with its crates downloaded."""

    def cold(folder: Path, *command: str | Path) -> Cost:
        run(folder, "cargo", "fetch")
        with tempfile.TemporaryDirectory(dir=WORK) as target:
            return run(folder, *command, CARGO_TARGET_DIR=target)

    installing = cold(source, *INSTALL, root)
    with tempfile.TemporaryDirectory() as new:
        run(Path(new), root / "bin/opgen", "init")
        shutil.copy(source / "Cargo.lock", new)
        building = cold(Path(new), "cargo", "build")
    return [f"{it.cpu:.0f} s" for it in (installing, building)]


if __name__ == "__main__":
    table(
        ["CPU", "`cargo install`", "a new project's first build"],
        ["the last release", *measure(release_source(), WORK / "released")],
        ["now", *measure(ROOT, WORK / "installed")],
    )
