"""A server's CPU for one call, over REST and over MCP."""

import json
import subprocess
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from common import TARGET, WORK, table
from servers import INPUT, PRICE, Load, Server, build, in_turns, loading, started

REVISION = "2025-11-25"
ACCEPT = {"Accept": "application/json, text/event-stream"}
SEARCH = {"name": "area0_search", "arguments": {"id": "item-1", **INPUT}}
KEYED = {"id": "item-1", "idempotencyKey": "NUMBER", **INPUT}
UPDATE = {"name": "area0_update", "arguments": KEYED}
PROGRESS = {"_meta": {"progressToken": "NUMBER"}}


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}


def rest(server: Server, verb: str, headers: dict[str, str]) -> Callable[[], Load]:
    return loading(server, f"/area0/item-1/{verb}", json.dumps(INPUT), headers)


def mcp(
    server: Server, call: object = SEARCH, wanted: str = PRICE, token: str = ""
) -> Callable[[], Load]:
    def message(method: str, params: object) -> str:
        return json.dumps(
            {"jsonrpc": "2.0", "id": "NUMBER", "method": method, "params": params}
        )

    usual = ACCEPT | bearer(token)
    client = {"name": "load", "version": "1"}
    hello = {"protocolVersion": REVISION, "capabilities": {}, "clientInfo": client}
    request = urllib.request.Request(
        server.url + "/mcp",
        message("initialize", hello).encode(),
        usual | {"Content-Type": "application/json"},
    )
    headers = usual | {"MCP-Protocol-Version": REVISION}
    with urllib.request.urlopen(request) as answer:
        if session := answer.headers["Mcp-Session-Id"]:
            headers["Mcp-Session-Id"] = session
    return loading(server, "/mcp", message("tools/call", call), headers, wanted)


def main() -> None:
    open_server, keyed_server = build(), build(is_keyed=True)
    with ExitStack() as running:
        store = (
            f"--store=sqlite:{running.enter_context(TemporaryDirectory(dir=WORK))}/s.db"
        )
        create = ["tokens", "create", "--name=load", "--kind=agent", "--bare", store]
        token = subprocess.check_output([keyed_server, *create], text=True).strip()
        serve = ["serve", "--listen=127.0.0.1:0"]
        bare = running.enter_context(started(TARGET / "release/bare-axum"))
        plain = running.enter_context(started(open_server, *serve))
        keyed = running.enter_context(started(keyed_server, *serve, store))
        sdk = running.enter_context(started("node", WORK / "mcp.mjs"))
        with_key = bearer(token) | {"Idempotency-Key": "NUMBER"}
        loads = {
            "REST, a bare axum handler": rest(bare, "search", {}),
            "REST, a read": rest(plain, "search", {}),
            "REST, a mutation with its log line": rest(plain, "update", {}),
            "REST, a read with a token": rest(keyed, "search", bearer(token)),
            "REST, a mutation with a token and a key": rest(keyed, "update", with_key),
            "MCP, the TypeScript SDK": mcp(sdk),
            "MCP, a read": mcp(plain),
            "MCP, a read that asks for progress": mcp(plain, SEARCH | PROGRESS),
            "MCP, a read with a token": mcp(keyed, token=token),
            "MCP, a mutation with a token and a key": mcp(keyed, UPDATE, token=token),
        }
        found = in_turns(list(loads.values()))
    rows = [[name, f"{it.microseconds:.0f} µs"] for name, it in zip(loads, found)]
    table(["one call", "server CPU"], *rows)


if __name__ == "__main__":
    main()
