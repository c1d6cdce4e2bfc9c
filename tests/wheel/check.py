"""Installs a wheel into a fresh environment with no Rust, and uses it.

Usage: python tests/wheel/check.py FOLDER    The folder holds one wheel.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DOCUMENT = Path(__file__).resolve().parents[2] / "generated/openapi.json"


class Installed:
    def __init__(self, wheel: Path, folder: Path) -> None:
        venv.create(folder / "venv", with_pip=True)
        programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        pip = [str(programs / "python"), "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, "--no-index", str(wheel)], check=True)
        self.folder, self.program = folder, str(programs / "opgen")
        kept = {it: os.environ[it] for it in ["SYSTEMROOT"] if it in os.environ}
        self.variables = kept | {"PATH": str(programs), "HOME": str(folder)}
        assert not shutil.which("cargo", path=self.variables["PATH"])

    def command(self, project: str, line: str) -> list[str]:
        (self.folder / project).mkdir(exist_ok=True)
        return [self.program, "-C", str(self.folder / project), *line.split()]

    def run(self, project: str, line: str, status: int = 0, **variables: str) -> str:
        ran = subprocess.run(
            self.command(project, line),
            env=self.variables | variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert ran.returncode == status, ran
        return (ran.stderr if status else ran.stdout).strip()

    def token(self, project: str) -> str:
        return self.run(project, "admin tokens create --name bot --kind agent --bare")

    @contextmanager
    def serving(self, project: str, line: str, **variables: str) -> Iterator[str]:
        with subprocess.Popen(
            self.command(project, f"{line} --listen 127.0.0.1:0"),
            env=self.variables | variables,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as server:
            try:
                assert server.stderr
                lines = server.stderr
                yield next(it for it in lines if "listening on" in it).split()[-1]
            finally:
                server.terminate()


def use(opgen: Installed) -> None:
    shutil.copy(DOCUMENT, opgen.folder)
    for project, flags in [("api", ""), ("guard", "--guard")]:
        opgen.run(project, f"import {flags} ../openapi.json --name {project}")
        opgen.run(project, "build")
        opgen.run(project, "check")
    inner, outer = opgen.token("api"), opgen.token("guard")
    with opgen.serving("api", "mock") as mock:
        get = "call projects get p1 --jq .name"
        assert opgen.run("api", get, API_BASE_URL=mock, API_TOKEN=inner) == "shop"
        gateway = f"serve --upstream {mock}"
        with opgen.serving("guard", gateway, GUARD_UPSTREAM_TOKEN=inner) as url:
            caller = {"GUARD_BASE_URL": url, "GUARD_TOKEN": outer}
            assert opgen.run("guard", get, 0, **caller) == "shop"
            delete = "call projects delete p2 --idempotency-key 1"
            held = opgen.run("guard", delete, 7, **caller)
            assert json.loads(held)["code"] == "approval_required"


def main() -> None:
    [wheel] = Path(sys.argv[1]).resolve().glob("*.whl")
    with tempfile.TemporaryDirectory() as folder:
        use(Installed(wheel, Path(folder)))
    print(f"{wheel.name} imports, builds, checks, and serves the mock and the gateway.")


if __name__ == "__main__":
    main()
