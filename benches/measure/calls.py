"""A server's CPU for one call, over REST and over MCP."""

import json
import urllib.request

from common import TARGET, WORK, table
from servers import INPUT, PRICE, SERVER, Load, Server, build, load, started

REVISION = "2025-11-25"
ACCEPT = {"Accept": "application/json, text/event-stream"}
SEARCH = {"name": "area0_search", "arguments": {"id": "item-1", **INPUT}}


def rest(server: Server, verb: str) -> Load:
    return load(server, f"/area0/item-1/{verb}", json.dumps(INPUT), {})


def mcp(
    server: Server, call: object = SEARCH, wanted: str = PRICE, token: str = ""
) -> Load:
    def message(method: str, params: object) -> str:
        return json.dumps(
            {"jsonrpc": "2.0", "id": "NUMBER", "method": method, "params": params}
        )

    usual = ACCEPT | ({"Authorization": f"Bearer {token}"} if token else {})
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
    return load(server, "/mcp", message("tools/call", call), headers, wanted)


def main() -> None:
    build()
    found = {}
    with started(TARGET / "release/bare-axum") as server:
        found["REST, a bare axum handler"] = rest(server, "search")
    with started(SERVER, "serve", "--listen", "127.0.0.1:0") as server:
        found["REST, opgen, a read"] = rest(server, "search")
        found["REST, opgen, a mutation with its log line"] = rest(server, "update")
        found["MCP, opgen, a read"] = mcp(server)
    with started("node", WORK / "mcp.mjs") as server:
        found["MCP, the TypeScript SDK"] = mcp(server)
    rows = [[name, f"{it.microseconds:.0f} µs"] for name, it in found.items()]
    table(["one call", "server CPU"], *rows)


if __name__ == "__main__":
    main()
