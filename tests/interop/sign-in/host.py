"""The official Python client signs in at a bare URL, refreshes its token and steps up.

Arguments: the URL, the client's mode, and the seconds that a token lasts.
"""

import asyncio
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


class Person:
    """Withholds a scope the first time."""

    def __init__(self) -> None:
        self.visits: list[asyncio.Task[None]] = []

    async def open(self, url: str) -> None:
        withhold = "" if self.visits else "notes:write"
        self.visits.append(asyncio.create_task(self.browse(url, withhold)))

    async def browse(self, url: str, withhold: str) -> None:
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as http:
            page = (await http.get(url)).raise_for_status()
            await http.post(page.url, data={"name": "ada", "withhold": withhold})


async def main(url: str, mode: str, life: float) -> None:
    person = Person()
    auth = BrowserAuth("tests", open_url=person.open)
    async with (
        asyncio.timeout(60),
        httpx2.AsyncClient(auth=auth, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"list_notes", "add_note"} <= names, names
        for pause in (0, life):
            await asyncio.sleep(pause)
            result = await client.call_tool("list_notes", {})
            assert result.structured_content == {"done": "list"}, result
        assert len(person.visits) == 1
        result = await client.call_tool("add_note", {"idempotencyKey": "1"})
        assert result.structured_content == {"done": "add"}, result
        assert len(person.visits) == 2


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], float(sys.argv[3])))
