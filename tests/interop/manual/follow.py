"""Follows pages of the manual as a reader would, in an empty folder.

Usage: follow.py PAGE[#HEADING]…

Each line of an `sh` block is typed, and must exit with 0 or as its comment `# exits N` says. A `text`
block is what the block before it shows, where `…` stands for anything. Any other block is the
file that the text before it names last, or as `diff` a change to it. Free ports stand for the pages'.
"""

import os
import re
import shutil
import socket
import sys
import tempfile
from pathlib import Path

from terminal import Terminals

SECOND_TERMINAL = "# In a second terminal"
BLOCK = re.compile(r"(.*?)^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def read(argument: str) -> str:
    path, _, heading = argument.partition("#")
    page = Path(path).read_text()
    return page.split(f"# {heading}\n")[1].split("\n##")[0] if heading else page


def type_in(terminals: Terminals, block: str) -> str:
    if block.startswith(SECOND_TERMINAL):
        terminals.serve(block.split("\n", 1)[1])
        return ""
    shown = ""
    for line in block.splitlines():
        wanted = re.search(r"# exits (\d+)", line)
        status, text = terminals.run(line)
        assert status == (int(wanted[1]) if wanted else 0), f"{line}: {status}\n{text}"
        shown += text
        # The repository's versions of the dependencies, which are compiled already.
        if line.startswith("cd "):
            shutil.copy("Cargo.lock", terminals.folder())
    return shown


def save(file: Path, language: str, block: str) -> None:
    if language == "diff":
        lines = block.splitlines(keepends=True)
        old, new = ("".join(it[1:] for it in lines if it[0] != s) for s in "+-")
        assert file.read_text().count(old) == 1, f"{file} lacks\n{old}"
        block = file.read_text().replace(old, new)
    file.write_text(block)


def follow(terminals: Terminals, page: str) -> None:
    shown = ""
    for before, language, block in BLOCK.findall(page):
        if language == "sh":
            shown = type_in(terminals, block)
        elif language == "text":
            pattern = ".*".join(map(re.escape, block.strip().split("…")))
            assert re.fullmatch(pattern, shown.strip(), re.DOTALL), f"{block}\n{shown}"
        else:
            name = re.findall(r"`([^`]+)`:", before)[-1]
            save(terminals.folder() / name, language, block)


def main() -> None:
    address, upstream = free_address(), os.environ.get("UPSTREAM", "")
    variables = {"GIT_PAGER": "cat", "TERM": "xterm"}
    for name in ("DEMO", "SHOP"):
        variables[f"{name}_LISTEN"] = address
        variables[f"{name}_BASE_URL"] = f"http://{address}"
    for role in ("AUTHOR", "COMMITTER"):
        variables[f"GIT_{role}_NAME"] = "test"
        variables[f"GIT_{role}_EMAIL"] = "test@example.com"
    with tempfile.TemporaryDirectory() as folder:
        if document := os.environ.get("DOCUMENT"):
            shutil.copy(document, f"{folder}/api.json")
        terminals = Terminals(Path(folder), variables)
        try:
            for argument in sys.argv[1:]:
                page = read(argument).replace("127.0.0.1:8080", address)
                assert "```sh" in page, argument
                follow(terminals, page.replace("http://127.0.0.1:3000", upstream))
                print(f"Followed {argument}.")
        finally:
            terminals.close()


if __name__ == "__main__":
    main()
