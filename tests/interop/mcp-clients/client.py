"""Lists and calls the example's tools with the official Python client.

It does so over HTTP and stdio, in both revisions of the protocol.
Arguments: the server's URL, its executable, and mcp.json. The token is in HOSTING_TOKEN.
"""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, TextContent

# The client's mode, and the revision that it must end up speaking.
REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


async def output(client: Client, tool: str, **arguments: Any) -> Any:
    """The client checks this against the tool's output schema."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def problem(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    first = result.content[0]
    assert result.is_error and isinstance(first, TextContent), result
    return json.loads(first.text)["code"]


async def exercise(label: str, client: Client, tools: Any) -> None:
    listed = (await client.list_tools()).tools
    assert [t.model_dump(by_alias=True, exclude_none=True) for t in listed] == tools

    project = await output(
        client,
        "create_project",
        name=label,
        description="Interop",
        idempotencyKey=f"{label}-1",
    )
    within = {"project_id": project["id"]}
    assert await output(client, "get_project", **within) == project
    assert (
        await problem(client, "create_project", name=label, idempotencyKey=f"{label}-2")
        == "name_taken"
    )
    assert (
        await problem(client, "create_project", name=5, idempotencyKey=f"{label}-3")
        == "invalid_input"
    )
    cleared = await output(client, "update_project", **within, description=None)
    assert "description" not in cleared

    launch = {**within, "name": "web", "size": "small", "idempotencyKey": label}
    task = (await output(client, "launch_service", **launch))["id"]
    for _ in range(100):
        if (await output(client, "ops_tasks_get", id=task))["done"]:
            break
        await asyncio.sleep(0.1)
    assert "output" in await output(client, "ops_tasks_result", id=task)
    assert (await output(client, "launch_service", **launch))["id"] == task

    await output(client, "delete_project", **within)
    try:
        await client.call_tool("no_such_tool", {})
    except MCPError as error:
        assert error.code == INVALID_PARAMS, error
    else:
        raise AssertionError("an unknown tool was called")


async def main(url: str, executable: str, tools: Any) -> None:
    headers = {"Authorization": f"Bearer {os.environ['HOSTING_TOKEN']}"}
    stdio = StdioServerParameters(command=executable, args=["mcp"], env={**os.environ})
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        for mode, revision in REVISIONS.items():
            over_http = streamable_http_client(f"{url}/mcp", http_client=http)
            clients = {
                "http": Client(over_http, mode=mode),
                "stdio": Client(stdio, mode=mode),
            }
            for transport, client in clients.items():
                label = f"python-{transport}-{revision}"
                async with client:
                    assert client.protocol_version == revision, client.protocol_version
                    await exercise(label, client, tools)
                print(f"{label}: ok")


if __name__ == "__main__":
    manifest = json.loads(Path(sys.argv[3]).read_text(encoding="utf-8"))
    asyncio.run(main(sys.argv[1], sys.argv[2], manifest["tools"]))
