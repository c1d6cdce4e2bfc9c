"""Makes a token with every scope of a service, and prints the header that carries it.

Arguments: the service's program, and its contract.json.
"""

import base64
import json
import subprocess
import sys
from pathlib import Path

program, contract = sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes())
scopes = {
    scope
    for operation in contract["operations"]
    for scope in operation.get("scopes", [])
}
command = [program, "tokens", "create", "--name", "tester", "--kind", "human"]
command += [f"--scope={scope}" for scope in sorted(scopes)]
token = json.loads(subprocess.check_output(command))["token"]

auth = contract["service"]["auth"]
if auth["scheme"] == "header":
    print(f"{auth['header']}: {auth['prefix']} {token}")
elif auth["scheme"] == "basic":
    print(
        f"Authorization: Basic {base64.b64encode(f'tester:{token}'.encode()).decode()}"
    )
else:
    print(f"Authorization: Bearer {token}")
