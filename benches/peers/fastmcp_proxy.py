"""FastMCP's proxy. Arguments: an OpenAPI document, the API's base URL, a port, and `usual` or `cheapest`."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

import httpx2

# It has an environment of its own, which the type checker does not see.
fastmcp = import_module("fastmcp")

document, url, port, mode = sys.argv[1:]
headers = {"Authorization": os.environ["GITEA_TOKEN"]}
client = httpx2.AsyncClient(base_url=url, headers=headers, trust_env=False)
server = fastmcp.FastMCP.from_openapi(
    json.loads(Path(document).read_text()),
    client=client,
    validate_output=mode == "usual",
)
print(f"listening on http://127.0.0.1:{port}", file=sys.stderr, flush=True)
server.run(
    "http",
    host="127.0.0.1",
    port=int(port),
    json_response=mode == "cheapest",
    show_banner=False,
    log_level="warning",
)
