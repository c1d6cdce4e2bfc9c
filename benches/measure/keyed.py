"""Mutations a second on each store, each with a new idempotency key and a signed receipt."""

import json
import os
import tempfile

from common import WORK, table
from servers import INPUT, build, load, serve, started


def rate(store: str) -> str:
    with started(*serve(store)) as server:
        key = {"Idempotency-Key": "key-NUMBER"}
        found = load(server, "/area0/item-1/create", json.dumps(INPUT), key)
    return f"{found.a_second:,.0f}"


def main() -> None:
    build()
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        table(
            ["store", "keyed mutations a second"],
            ["SQLite", rate(f"sqlite:{folder}/store.db")],
            ["PostgreSQL", rate(os.environ["POSTGRES"])],
        )


if __name__ == "__main__":
    main()
