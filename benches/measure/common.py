"""Running a command for its cost, the tools' command lines, and printing a table."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import catalog

ROOT = Path(__file__).resolve().parents[2]
WORK = Path(os.environ["WORK"])
PEERS = WORK / "peers"
TARGET = WORK / "target"
os.environ["CARGO_TARGET_DIR"] = str(TARGET)


RELEASE = "8a69f09"
INSTALL = ["cargo", "install", "--locked", "--force", "--path", ".", "--root"]


class Tool(NamedTuple):
    """A version of opgen."""

    program: str | Path
    source: Path


NOW = Tool("opgen", ROOT)


class Cost(NamedTuple):
    """Of a process and its children. CPU is user and system time."""

    cpu: float
    wall: float
    mebibytes: float


def run(folder: Path, *command: str | Path, **variables: str) -> Cost:
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=folder, env=os.environ | variables, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = status
        if status != 0:
            log.seek(0)
            sys.exit(f"{command} failed in {folder}:\n{log.read().decode()[-4000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def typical(times: int, measure: Callable[[], Cost]) -> Cost:
    return middle([measure() for _ in range(times)])


def middle(costs: Iterable[Cost]) -> Cost:
    return Cost(*(median(column) for column in zip(*costs)))


def records(operations: int, name: str = "") -> Path:
    folder = WORK / (name or f"opgen-{operations}")
    catalog.write_records(folder, operations)
    return folder


def workspace(folder: Path, *others: str, tool: Tool = NOW) -> None:
    """Builds the records, with stub handlers, in the workspace that `opgen init` writes."""
    with tempfile.TemporaryDirectory() as new:
        run(Path(new), tool.program, "init", "--name", "catalog")
        manifest = Path(new, "Cargo.toml").read_text()
    members = "".join(f'"{it}", ' for it in others)
    (folder / "Cargo.toml").write_text(
        manifest.replace("\nmembers = [", f"\nmembers = [{members}")
    )
    shutil.copy(tool.source / "Cargo.lock", folder)
    run(folder, tool.program, "build")
    run(folder, tool.program, "scaffold")


def release_source() -> Path:
    source = WORK / RELEASE
    source.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=source, check=True)
    return source


def release() -> Tool:
    """The last release, as it is installed."""
    tool = Tool(WORK / "released/bin/opgen", release_source())
    if not Path(tool.program).exists():
        run(tool.source, *INSTALL, WORK / "released")
    return tool


def typespec(operations: int) -> Cost:
    """Writes the OpenAPI document that `rust_axum` reads."""
    folder = PEERS / f"typespec-{operations}"
    catalog.write_typespec(folder, operations)
    tsp = PEERS / "node_modules/.bin/tsp"
    return run(folder, tsp, "compile", ".", "--emit", "@typespec/openapi3")


def rust_axum(operations: int) -> Cost:
    """Writes the crate `WORK/rust-axum-<operations>`."""
    jar = next((PEERS / "java").rglob("*.jar"))
    document = next((PEERS / f"typespec-{operations}").rglob("openapi.yaml"))
    crate = WORK / f"rust-axum-{operations}"
    shutil.rmtree(crate, ignore_errors=True)
    flags = ["-g", "rust-axum", "-i", str(document), "-o", str(crate)]
    return run(WORK, "java", "-jar", jar, "generate", *flags)


def table(*rows: list[str]) -> None:
    head, *body = rows
    for row in [head, ["---"] * len(head), *body]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
