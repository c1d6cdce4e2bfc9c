"""An agent works on Gitea through the gateway, with the official MCP client. `story` runs this.

What happened is asked of Gitea itself, and never of the gateway.
"""

import asyncio
import json
import os
from collections import Counter
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

REPOSITORY = {"owner": "tester", "repo": "bot-notes"}


def holder(url: str, credential: str) -> httpx2.AsyncClient:
    headers = {"Authorization": credential}
    return httpx2.AsyncClient(
        base_url=url, headers=headers, trust_env=False, timeout=60
    )


class Story:
    def __init__(
        self, agent: Client, person: httpx2.AsyncClient, gitea: httpx2.AsyncClient
    ) -> None:
        self.agent, self.person, self.gitea = agent, person, gitea

    async def tool_for(self, task: str, wanted: str) -> str:
        found = await self.agent.call_tool("ops_search", {"query": task, "limit": 5})
        names = [tool["name"] for tool in found.structured_content["tools"]]
        print(f"The agent searches for {task!r}, and finds {', '.join(names)}.")
        assert wanted in names
        described = await self.agent.call_tool("ops_describe", {"name": wanted})
        assert (
            "idempotencyKey"
            in described.structured_content["inputSchema"]["properties"]
        )
        return wanted

    async def invoke(self, tool: str, **arguments: Any) -> tuple[str, Any]:
        """`ok` and the output, or the problem's code and the problem."""
        result = await self.agent.call_tool(
            "ops_invoke", {"name": tool, "arguments": arguments}
        )
        first = result.content[0]
        assert isinstance(first, TextContent)
        answer = json.loads(first.text)
        return answer["code"] if result.is_error else "ok", answer

    async def in_gitea(self, path: str, member: str) -> list[str]:
        listed = (await self.gitea.get(path)).raise_for_status().json()
        return sorted(it[member] for it in listed)

    async def repositories(self) -> list[str]:
        return await self.in_gitea("/user/repos", "name")

    async def issues(self) -> list[str]:
        return await self.in_gitea("/repos/tester/bot-notes/issues", "title")

    async def a_rule_denies(self) -> None:
        create = await self.tool_for("create a repository", "create_current_user_repo")
        code, problem = await self.invoke(create, name="bot-notes")
        print(f"A public one is {code}: {problem['detail']}")
        assert code == "forbidden"
        # Gitea would read this member as `private`.
        code, _ = await self.invoke(
            create, name="bot-notes", private=True, Private=False
        )
        assert (code, await self.repositories()) == ("invalid_input", [])
        code, _ = await self.invoke(create, name="bot-notes", private=True)
        assert (code, await self.repositories()) == ("ok", ["bot-notes"])
        print("A private one is made.\n")

    async def repeats_make_one_issue(self) -> str:
        tool = await self.tool_for("create an issue", "issue_create_issue")
        code, _ = await self.invoke(tool, **REPOSITORY, title="First")
        assert code == "idempotency_key_required"
        code, issue = await self.invoke(
            tool, **REPOSITORY, title="First", idempotencyKey="1"
        )
        assert (code, issue["number"], await self.issues()) == ("ok", 1, ["First"])
        repeats = (
            self.invoke(tool, **REPOSITORY, title="Raced", idempotencyKey="2")
            for _ in range(100)
        )
        endings = Counter(code for code, _ in await asyncio.gather(*repeats))
        print(f"It opens one. 100 racing repeats of a second end as {dict(endings)}.")
        assert "ok" in endings and set(endings) <= {"ok", "in_progress"}
        assert await self.issues() == ["First", "Raced"]
        print("Gitea has two issues.\n")
        return tool

    async def the_budget_runs_out(self, tool: str) -> None:
        code, _ = await self.invoke(
            tool, **REPOSITORY, title="Mine", assignees=["tester"], idempotencyKey="3"
        )
        assert code == "ok"
        code, problem = await self.invoke(
            tool, **REPOSITORY, title="More", idempotencyKey="4"
        )
        print(
            f"An assigned issue costs 20 of the 40 credits. The next is {code}: {problem['data']}.\n"
        )
        assert (code, problem["data"]) == ("over_budget", {"price": 10, "remaining": 0})
        assert await self.issues() == ["First", "Mine", "Raced"]

    async def a_deletion_waits(self) -> None:
        tool = await self.tool_for("delete a repository", "repo_delete")
        for _ in range(2):
            code, _ = await self.invoke(tool, **REPOSITORY)
            assert (code, await self.repositories()) == (
                "approval_required",
                ["bot-notes"],
            )
        [held] = (await self.person.get("/_ops/approvals")).json()["approvals"]
        print(
            f"{held['operation']} of {held['input']} waits, held by `{held['rule']}`."
        )
        (
            await self.person.post(f"/_ops/approvals/{held['id']}/approve")
        ).raise_for_status()
        assert await self.repositories() == ["bot-notes"]
        code, _ = await self.invoke(tool, **REPOSITORY)
        assert (code, await self.repositories()) == ("ok", [])
        print(
            "A person approves, the agent repeats the call, and the repository is gone."
        )


async def main() -> None:
    gateway = os.environ["GATEWAY"]
    async with (
        holder(gateway, f"Bearer {os.environ['AGENT']}") as http,
        holder(gateway, f"Bearer {os.environ['PERSON']}") as person,
        holder(f"{os.environ['GITEA']}/api/v1", os.environ["GITEA_TOKEN"]) as gitea,
        Client(streamable_http_client(f"{gateway}/mcp", http_client=http)) as agent,
    ):
        tools = [tool.name for tool in (await agent.list_tools()).tools]
        print(f"# The agent is offered {', '.join(tools)}.")
        story = Story(agent, person, gitea)
        await story.a_rule_denies()
        await story.the_budget_runs_out(await story.repeats_make_one_issue())
        await story.a_deletion_waits()


if __name__ == "__main__":
    asyncio.run(main())
