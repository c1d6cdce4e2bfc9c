"""What the inputs of tests/cases/costly.yaml cost a server and the compiler, at two sizes each.

Usage: costly.py [TARGET [PROFILE]]    Cargo's folder and profile for the one server that it builds.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from common import ROOT, TARGET, WORK, run, table
from servers import started

FOLDER = WORK / "costly"
TYPES = (ROOT / "tests/cases/costly.yaml").read_text()
# Keyed and with a default, so that a call takes the longest way to the validator.
RECORD = """---
id: take{name}
description: Takes it.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
inputSchema: {{properties: {{it: {name}, mode: {{type: string, default: a}}}}}}
examples: [{{input: {example}}}]
bindings: {{rest: POST /{name}, mcp: take{name}}}
"""


class Case(NamedTuple):
    title: str
    type: str
    sizes: tuple[int, int]
    text: Callable[[int], str]
    answer: str
    token: bool = True


def listed(item: str, count: int) -> str:
    return "[" + ",".join([item] * count) + "]"


def expression(levels: int) -> str:
    return '{"op":"and","args":[' * levels + '{"op":"eq","value":"x"}' + "]}" * levels


def tree(levels: int) -> str:
    return '{"id":1,"child":' * levels + '{"id":1}' + "}" * levels


def numbers(count: int) -> str:
    return listed("1", count)


def slugs(count: int) -> str:
    return json.dumps([f"{'a' * 40}{it}!" for it in range(count)])


def lists(count: int) -> str:
    return listed("[" * 10 + "0" + "]" * 10, count)


# Where a limit rules ten times a case out, the other size is a tenth of it.
LISTS = (18_000, 180_000)
CASES = [
    Case("a wrong leaf under {} levels", "Expr", (3, 28), expression, "invalid_input"),
    Case("an untagged tree of {} levels", "Tree", (5, 50), tree, "ok"),
    Case("{} wrong items", "Words", (100_000, 1_000_000), numbers, "invalid_input"),
    Case("{} strings that backtrack", "Slugs", (60, 600), slugs, "invalid_input"),
    Case("{} nested lists, no token", "Words", LISTS, lists, "unauthenticated", False),
    Case("{} nested lists, a token", "Words", LISTS, lists, "invalid_input|too_large"),
]


def project(folder: Path, records: str) -> Path:
    shutil.rmtree(folder / "operations", ignore_errors=True)
    (folder / "operations").mkdir(parents=True)
    (folder / "opgen.yaml").write_text("name: costly\n")
    (folder / "operations/records.yaml").write_text(records)
    return folder


def mock(target: Path, profile: str) -> Path:
    """The generated mock: it has the generated types, stored tokens and keys, and needs no handler."""
    names = sorted({case.type for case in CASES})
    project(FOLDER, TYPES + "".join(RECORD.format(name=it, example={}) for it in names))
    manifest = '[workspace]\nmembers = ["generated"]\nresolver = "3"\n'
    (FOLDER / "Cargo.toml").write_text(manifest + "[profile.dev]\ndebug = false\n")
    shutil.copy(ROOT / "Cargo.lock", FOLDER)
    run(FOLDER, "opgen", "build")
    flags = ["--features", "mock", "--profile", profile, "--target-dir", str(target)]
    run(FOLDER, "cargo", "build", "--bin", "costly-mock", *flags)
    return target / ("debug" if profile == "dev" else profile) / "costly-mock"


def cell(seconds: float, kibibytes: int) -> str:
    return f"{seconds:.2f} s, {kibibytes / 1024:,.0f} MiB"


def called(program: Path, token: str, case: Case, size: int, over_mcp: bool) -> str:
    """One call to a new process, whose peak memory is that call's."""
    key, path, body = os.urandom(8).hex(), f"/{case.type}", f'"it":{case.text(size)}'
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "Idempotency-Key": key,
    } | ({"Authorization": f"Bearer {token}"} if case.token else {})
    if over_mcp:
        params = (
            f'"name":"take{case.type}","arguments":{{"idempotencyKey":"{key}",{body}}}'
        )
        path = "/mcp"
        body = f'"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{{params}}}'
    with started(program, "serve", "--listen", "127.0.0.1:0", *STORE) as server:
        connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
        began = time.perf_counter()
        connection.request("POST", path, f"{{{body}}}".encode(), headers)
        response = connection.getresponse()
        said = response.read().decode()
        seconds = time.perf_counter() - began
        status = Path(f"/proc/{server.pid}/status").read_text()
        connection.close()
    problem = re.search(r"urn:opgen:problem:(\w+)", said)
    failed = response.status >= 300 or '"error"' in said
    if not re.fullmatch(case.answer, problem[1] if problem else "" if failed else "ok"):
        sys.exit(f"{case.title.format(size)}: {said[:500]}")
    return cell(seconds, int(status.split("VmHWM:")[1].split()[0]))


def compiled(folder: Path, statuses: list[int], *arguments: str) -> str:
    """A run of opgen. One that needs more than 4 GiB is stopped."""
    shutil.rmtree(folder / "generated", ignore_errors=True)
    # A child's peak memory starts at its parent's, so a small shell stands between them.
    command = ["sh", "-c", 'env time -o peak -f %M opgen "$@"', "sh", *arguments]
    began = time.perf_counter()
    ended = subprocess.run(
        command,
        cwd=folder,
        capture_output=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30)),
    )
    seconds = time.perf_counter() - began
    if ended.returncode not in statuses:
        return f"exit status {ended.returncode}"
    return cell(seconds, int((folder / "peak").read_text().split()[-1]))


def built(case: Case, size: int) -> str:
    record = RECORD.format(name=case.type, example=f'{{"it":{case.text(size)}}}')
    folder = project(WORK / "costly-example", TYPES + record)
    return compiled(folder, [0 if case.answer == "ok" else 3], "build")


def imported(case: Case, size: int) -> str:
    """The same types in OpenAPI, with the input as the example of a response."""
    folder = WORK / "costly-import"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    document = json.loads((FOLDER / "generated/openapi.json").read_text())
    schema = {"$ref": f"#/components/schemas/{case.type}"}
    content = {"application/json": {"schema": schema, "example": "EXAMPLE"}}
    responses = {"200": {"description": "It.", "content": content}}
    foreign = {
        "openapi": "3.1.0",
        "info": {"title": "Costly", "version": "1"},
        "paths": {"/it": {"get": {"responses": responses}}},
        "components": {"schemas": document["components"]["schemas"]},
    }
    text = json.dumps(foreign).replace('"EXAMPLE"', case.text(size))
    (folder / "api.json").write_text(text)
    return compiled(folder, [0], "import", "api.json")


def interlinked(count: int) -> list[str]:
    """Types of five members, each a string or another of the types, and an operation for each."""
    records = ["types:"]
    for it in range(count):
        others = [(it * 7 + step * step + 1) % count for step in range(5)]
        members = [f"m{at}: {{anyOf: [string, T{to}]}}" for at, to in enumerate(others)]
        records.append(
            f"  T{it}: {{type: object, properties: {{{', '.join(members)}}}}}"
        )
    for it in range(count):
        records.append(f"---\nid: get{it}\ndescription: Gets one.\neffect: read")
        records.append(f"outputSchema: T{it}")
        records.append(f"bindings: {{rest: GET /t{it}, mcp: get{it}}}")
    folder = project(WORK / "costly-example", "\n".join(records))
    cost, tools = compiled(folder, [0], "build"), folder / "generated/mcp.json"
    size = f"{tools.stat().st_size / 2**20:.1f} MiB" if tools.exists() else ""
    return [f"{count:,}", cost, size]


STORE = ["--store", f"sqlite:{FOLDER}/store.db"]


def main() -> None:
    target = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else TARGET
    program = mock(target, sys.argv[2] if len(sys.argv) > 2 else "release")
    create = [str(program), "tokens", "create", "--name", "ada", "--kind", "human"]
    token = json.loads(subprocess.check_output([*create, *STORE]))["token"]
    rows = []
    for case in CASES:
        for size in case.sizes:
            row = [called(program, token, case, size, it) for it in [False, True]]
            is_example = case.text is not lists
            row += [built(case, size), imported(case, size)] if is_example else ["", ""]
            rows.append([case.title.format(f"{size:,}"), *row])
    table(["input", "REST", "MCP", "`opgen build`", "`opgen import`"], *rows)
    heading = ["interlinked types", "`opgen build`", "`mcp.json`"]
    table(heading, interlinked(300), interlinked(3000))


if __name__ == "__main__":
    main()
