"""A minute of far more calls than the server can serve, each for a secret that is shown once."""

import re
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import table
from servers import Server
from till import STORES, Till, build, opened

CONNECTIONS = 4000


def mebibytes(server: Server) -> float:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def measure(till: Till, path: str) -> list[str]:
    with till.serving() as server, ThreadPoolExecutor() as pool:
        url = server.url + path
        peak = max(till.healthy(url, it, 5).paid for it in (64, 128, 256))
        loading, memory = pool.submit(till.load, url, CONNECTIONS, 60), []
        for _ in range(3):
            time.sleep(19)
            memory.append(f"{mebibytes(server):.0f}")
        found = loading.result()
    rates = [f"{it:,.0f}" for it in (peak, found.paid + found.refused, found.paid)]
    return [*rates, str(found.wrong), ", ".join(memory)]


def main() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
    program, rows = build(), []
    for kind in STORES:
        for limit, path in [("the handler", "/book"), ("the server", "/mint")]:
            with opened(program, kind) as till:
                rows.append([f"{kind}, {limit}", *measure(till, path)])
    head = ["peak", "offered", "successes", "other endings", "MiB at 19, 38 and 57 s"]
    table(["the store, and what sets the pace", *head], *rows)


if __name__ == "__main__":
    main()
