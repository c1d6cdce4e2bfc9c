"""The gateway beside FastMCP, in front of one Gitea. The argument is Gitea's description."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from statistics import median

import replay
from calls import mcp
from common import PEERS, ROOT, WORK, run, table
from servers import started, typical

GITEA, TOKEN = os.environ["GITEA"], os.environ["GITEA_TOKEN"]
REPOSITORY = {"owner": "tester", "repo": "jam"}
DOCUMENT = WORK / "gitea.json"
MODES = ["usual", "cheapest"]
SUCCESS = '"isError":false'
os.environ |= {"GITEA_UPSTREAM_TOKEN": TOKEN, "FASTMCP_CHECK_FOR_UPDATES": "off"}


def imported(document: Path, name: str) -> Path:
    folder = WORK / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    run(folder, "opgen", "import", "--guard", document, "--name", "gitea")
    return folder


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_for(port: int) -> None:
    for _ in range(30_000):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.002)
    sys.exit(f"nothing listens on {port}")


def seconds_to_start(*command: str | Path) -> float:
    """Until it takes a connection. PORT in an argument becomes a free one."""

    def once() -> float:
        port, began = free_port(), time.perf_counter()
        arguments = [str(it).replace("PORT", str(port)) for it in command]
        with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as child:
            wait_for(port)
            elapsed = time.perf_counter() - began
            child.terminate()
        return elapsed

    return median(once() for _ in range(5))


def gateway(folder: Path, upstream: str, port: str) -> list[str | Path]:
    where = ["--upstream", upstream, "--listen", f"127.0.0.1:{port}"]
    return ["opgen", "-C", folder, "serve", *where]


def proxy(upstream: str, port: str, mode: str) -> list[str | Path]:
    program = [PEERS / "fastmcp/bin/python", ROOT / "benches/peers/fastmcp_proxy.py"]
    return [*program, DOCUMENT, f"{upstream}/api/v1", port, mode]


def from_gitea(path: str, body: bytes | None = None) -> bytes:
    headers = {"Authorization": TOKEN, "Content-Type": "application/json"}
    request = urllib.request.Request(f"{GITEA}/api/v1/{path}", body, headers)
    with urllib.request.urlopen(request) as answer:
        return bytes(answer.read())


def own_cpu(upstream: str) -> list[float]:
    folder = imported(DOCUMENT, "gateway")
    record = folder / "operations/user/user-current-put-star.yaml"
    record.write_text(record.read_text().replace("policy_may_require", "never"))
    create = ["opgen", "admin", "tokens", "create", "--name", "bot", "--kind", "agent"]
    token = json.loads(subprocess.check_output(create, cwd=folder))["token"]
    calls = [
        {"name": "repo_get", "arguments": REPOSITORY},
        {"name": "user_current_put_star", "arguments": REPOSITORY},
        {
            "name": "user_current_put_star",
            "arguments": REPOSITORY | {"idempotencyKey": "NUMBER"},
        },
    ]
    with started(*gateway(folder, upstream, "0")) as server:
        invoked = [{"name": "ops_invoke", "arguments": it} for it in calls]
        return [typical(mcp(server, it, SUCCESS, token)).microseconds for it in invoked]


def peer_cpu(upstream: str, mode: str) -> list[float]:
    port, tools = free_port(), ["repoGet", "userCurrentPutStar"]
    with started(*proxy(upstream, str(port), mode)) as server:
        wait_for(port)
        calls = [{"name": it, "arguments": REPOSITORY} for it in tools]
        found = [typical(mcp(server, it, SUCCESS)) for it in calls]
        read, mutation = (it.microseconds for it in found)
        # It has no keys.
        return [read, mutation, mutation]


def main(swagger: Path) -> None:
    # FastMCP reads no Swagger 2.
    convert = PEERS / "node_modules/.bin/swagger2openapi"
    run(WORK, convert, "--patch", "--outfile", DOCUMENT, swagger)
    from_gitea("user/repos", b'{"name": "jam"}')
    body = from_gitea("repos/tester/jam")
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    answers = {
        b"GET": head % len(body) + body,
        b"PUT": b"HTTP/1.1 204 No Content\r\n\r\n",
    }

    rows = []
    for name, upstream in [("replayed", replay.serve(answers)), ("from Gitea", GITEA)]:
        found = [own_cpu(upstream), *(peer_cpu(upstream, it) for it in MODES)]
        for call, own, *others in zip(
            ["a read", "a mutation", "a mutation with a key"], *found
        ):
            beside = [f"{it:,.0f} µs ({it / own:.1f} times)" for it in others]
            rows.append([f"{call}, {name}", f"{own:,.0f} µs", *beside])
    own = seconds_to_start(*gateway(imported(swagger, "gateway"), GITEA, "PORT"))
    others = [seconds_to_start(*proxy(GITEA, "PORT", it)) for it in MODES]
    rows.append(["start on 467 operations", *(f"{it:.2f} s" for it in [own, *others])])
    table(["", "the gateway", "FastMCP", "FastMCP at its cheapest"], *rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
