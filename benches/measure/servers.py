"""Builds and starts the servers on loopback, and puts them under a bounded load with wrk."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import catalog
from common import ROOT, TARGET, WORK, records, run, workspace

CONNECTIONS = 16
ROUNDS = count()
PRICE = '"currency":"EUR"'
INPUT = {
    "name": "A name of some length",
    "count": 12,
    "ratio": 0.5,
    "active": True,
    "tags": ["red", "round"],
    "status": "active",
    "address": {"street": "1 Long Road", "city": "Springfield", "postcode": "12345"},
}
HANDLER = """
async fn {verb}(&self, _: Context, input: {name}Input) -> Result<{name}Output, Problem> {{
    let {name}Input {{ id, name, count, ratio, active, tags, status, .. }} = input;
    let price = Money {{ amount: count, currency: "EUR".to_owned() }};
    Ok({name}Output {{ id, name, count, ratio, active, tags, status, price }})
}}
"""
# Each NUMBER in the request becomes one that no other request has. An answer must hold the wanted text.
SCRIPT = """
local threads, sent = {{}}, {first}
wrong = 0
function setup(thread) table.insert(threads, thread) end
function request()
  sent = sent + 1
  local headers = {{}}
  for name, value in pairs({{{headers}}}) do headers[name] = value:gsub("NUMBER", sent) end
  return wrk.format("POST", nil, headers, (([==[{body}]==]):gsub("NUMBER", sent)))
end
function response(status, _, body)
  if status ~= 200 or not body:find([==[{wanted}]==], 1, true) then wrong = wrong + 1 end
end
function done(summary)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print("answered " .. summary.requests .. " " .. failed .. " " .. summary.duration)
end
"""


class Server(NamedTuple):
    url: str
    pid: int

    def cpu(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Load(NamedTuple):
    microseconds: float
    a_second: float


def build(is_keyed: bool = False) -> Path:
    """One group of the catalog, whose handlers copy input to output, beside the bare axum server."""
    folder = records(10, "keyed" if is_keyed else "served")
    if is_keyed:
        for name, old, new in [
            ("opgen.yaml", "auth: none", "auth: bearer"),
            ("operations/area0.yaml", "idempotency: none", "idempotency: required"),
        ]:
            (folder / name).write_text((folder / name).read_text().replace(old, new))
    shutil.copytree(ROOT / "benches/peers/axum", folder / "axum", dirs_exist_ok=True)
    workspace(folder, "axum")
    methods = "".join(
        HANDLER.format(verb=it, name=it.title()) for it in catalog.METHODS
    )
    (folder / "server/src/area0.rs").write_text(
        "use catalog_api::{area0::*, runtime::{Context, Problem}, types::Money};\n"
        f"impl Handlers for crate::App {{{methods}}}\n"
    )
    run(folder, "cargo", "build", "--release", "--workspace")
    return Path(shutil.copy(TARGET / "release/catalog-server", folder))


@contextmanager
def started(*command: str | Path) -> Iterator[Server]:
    log = WORK / "server.log"
    # Another server may be writing to the last one.
    log.unlink(missing_ok=True)
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as child:
        try:
            while not (url := re.search(r"listening on (http\S+)\n", log.read_text())):
                if child.poll() is not None:
                    sys.exit(f"{command} did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield Server(url[1], child.pid)
        finally:
            child.terminate()


def loading(
    server: Server, path: str, body: str, headers: dict[str, str], wanted: str = PRICE
) -> Callable[[], Load]:
    """Gives what makes one round of three seconds."""
    headers = {"Content-Type": "application/json"} | headers
    table = ", ".join(
        f"[{json.dumps(k)}] = {json.dumps(v)}" for k, v in headers.items()
    )

    def again() -> Load:
        script, first = WORK / "load.lua", next(ROUNDS) * 10**8
        script.write_text(
            SCRIPT.format(first=first, headers=table, body=body, wanted=wanted)
        )
        flags = ["-t1", f"-c{CONNECTIONS}", "-d3s", "--timeout=10s", f"-s{script}"]
        before = server.cpu()
        said = subprocess.check_output(["wrk", *flags, server.url + path], text=True)
        used = server.cpu() - before
        answered, failed, duration = map(int, said.split("answered")[1].split())
        if failed or not answered:
            sys.exit(f"{failed} of {answered} calls to {path} failed")
        return Load(used / answered * 1e6, answered / duration * 1e6)

    return again


def typical(again: Callable[[], Load]) -> Load:
    """The median of three rounds, right after one that warms the server up."""
    return sorted([again() for _ in range(4)][1:])[1]


def in_turns(loads: list[Callable[[], Load]]) -> list[Load]:
    """The medians of five turns, so that the machine's slow spells fall on all alike."""

    def warmed(again: Callable[[], Load]) -> Load:
        again()
        return again()

    turns = [[warmed(it) for it in loads] for _ in range(5)]
    return [sorted(rounds)[2] for rounds in zip(*turns)]
