"""How soon `opgen lsp` answers an edit, in a project of 1,000 operations."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Any

from common import records, table

EDITS = 100
EXAMPLE = """\
examples:
  - input: {id: a, name: b, count: 1, status: draft}
    output: {id: a, name: b, count: 1, status: draft, price: {amount: 1, currency: EUR}}
bindings:"""
POLICY = "effect: mutation\nidempotency: none\ntask: immediate\napproval: never\nprogrammatic: direct_only\n"


class Editor:
    def __init__(self, folder: Path) -> None:
        pipe = subprocess.PIPE
        self.server = subprocess.Popen(
            ["opgen", "lsp"], cwd=folder, stdin=pipe, stdout=pipe
        )
        self.send("initialize", {"capabilities": {}}, id=1)
        self.receive()
        self.send("initialized", {})

    def send(self, method: str, params: object, **more: int) -> None:
        assert self.server.stdin
        body = json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": params, **more}
        ).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        return json.loads(self.server.stdout.read(length))

    def findings(self, version: int) -> list[object]:
        while (params := self.receive()["params"]).get("version") != version:
            pass
        return list(params["diagnostics"])


def row(name: str, folder: Path) -> list[str]:
    """Every other edit makes a slip, and the next mends it."""
    file = folder / "operations/area0.yaml"
    editor, text, times = Editor(folder), file.read_text(), []
    opened = {"uri": file.as_uri(), "version": 0, "text": text}
    editor.send("textDocument/didOpen", {"textDocument": opened})
    editor.findings(0)
    for version in range(1, EDITS + 1):
        slip = "Statu" if version % 2 else "Status"
        edited = text.replace("status: Status", f"status: {slip}", 1) + f"# {version}\n"
        document = {"uri": file.as_uri(), "version": version}
        began = time.perf_counter()
        editor.send(
            "textDocument/didChange",
            {"textDocument": document, "contentChanges": [{"text": edited}]},
        )
        assert len(editor.findings(version)) == version % 2
        times.append((time.perf_counter() - began) * 1000)
        # Some pauses are long enough for the emitters to be at work when the next edit comes.
        time.sleep(0.5 if version % 10 == 0 else 0.05)
    editor.server.communicate()
    return [
        name,
        f"{median(times):.0f} ms",
        f"{sorted(times)[EDITS * 95 // 100 - 1]:.0f} ms",
        f"{max(times):.0f} ms",
    ]


def fresh(name: str) -> Path:
    shutil.rmtree(records(1000, name))
    return records(1000, name)


def main() -> None:
    plain, rich, single = (fresh(f"editor-{it}") for it in ["plain", "rich", "single"])
    for file in (rich / "operations").glob("area*"):
        file.write_text(
            file.read_text()
            .replace(POLICY, "use: [write]\n")
            .replace("bindings:", EXAMPLE)
        )
    write = ", ".join(POLICY.splitlines())
    (rich / "operations/traits.yaml").write_text(f"traits: {{write: {{{write}}}}}\n")
    with (rich / "opgen.yaml").open("a") as settings:
        settings.write("unknownMembers: refuse\n")
    files = sorted((single / "operations").glob("area*"))
    whole = "---\n".join(file.read_text() for file in files)
    for file in files:
        file.unlink()
    files[0].write_text(whole)
    table(
        ["from an edit to its findings", "median", "95th percentile", "worst"],
        row("1,000 operations in 100 files", plain),
        row("with a trait, an example each and `unknownMembers: refuse`", rich),
        row("1,000 operations in one file", single),
    )


if __name__ == "__main__":
    main()
