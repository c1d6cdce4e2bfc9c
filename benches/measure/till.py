"""A service with keys, receipts and 64 callers, on today's runtime or the last release's."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from common import NOW, TARGET, WORK, Tool, release, run
from servers import Server, started

CALLERS = 64
RECORD = """\
id: till.{verb}
description: Gives a code.
effect: mutation
idempotency: required
task: immediate
approval: never
programmatic: direct_only
secret: {secret}
inputSchema: {{type: object, required: [cents], properties: {{cents: integer}}}}
outputSchema: {{type: object, required: [code], properties: {{code: string}}}}
bindings: {{rest: POST /{verb}}}
"""
MANIFEST = """\
workspace = {}
package = {name = "NAME", edition = "2024"}
bin = [{name = "NAME", path = "main.rs"}]

[dependencies]
till-api = {path = "generated", features = ["postgres"]}
tokio = "1"
"""
# `book` stands for a handler whose own database has eight connections.
MAIN = """
use till_api::{runtime::{Context, Problem}, till::*};

struct App(tokio::sync::Semaphore);

impl Handlers for App {
    async fn pay(&self, _: Context, _: PayInput) -> Result<PayOutput, Problem> {
        Ok(PayOutput { code: "paid".into() })
    }
    async fn mint(&self, _: Context, _: MintInput) -> Result<MintOutput, Problem> {
        Ok(MintOutput { code: "paid".into() })
    }
    async fn book(&self, _: Context, _: BookInput) -> Result<BookOutput, Problem> {
        let _connection = self.0.acquire().await;
        tokio::time::sleep(std::time::Duration::from_millis(25)).await;
        Ok(BookOutput { code: "paid".into() })
    }
}

fn main() -> std::process::ExitCode {
    till_api::service(App(tokio::sync::Semaphore::new(8))).main()
}
"""
SCRIPT = """
local threads, sent, tokens = {{}}, 0, {{{tokens}}}
paid, refused, wrong = 0, 0, 0
math.randomseed({seed})
function setup(thread) table.insert(threads, thread) end
function request()
  sent = sent + 1
  return wrk.format("POST", nil, {{
    ["Content-Type"] = "application/json",
    ["Authorization"] = "Bearer " .. tokens[sent % #tokens + 1],
    ["Idempotency-Key"] = string.format("%08x-%d-%d", math.random(2^31), {seed}, sent),
  }}, '{{"cents":100}}')
end
function response(status, headers, body)
  if status == 200 and body == '{{"code":"paid"}}' then paid = paid + 1
  elseif status == 503 and headers["retry-after"] then refused = refused + 1
  else wrong = wrong + 1 end
end
function done(summary, latency)
  local errors, own = summary.errors, threads[1]
  local failed = own:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print("counted", own:get("paid"), own:get("refused"), failed, summary.duration, latency:percentile(50))
end
"""


class Load(NamedTuple):
    """The first two are a second. What is `wrong` is neither a success nor a refusal."""

    paid: float
    refused: float
    wrong: int
    milliseconds: float


class Till(NamedTuple):
    program: Path
    store: str
    tokens: list[str]

    @contextmanager
    def serving(self, *flags: str) -> Iterator[Server]:
        where = ["--listen", "127.0.0.1:0", "--store", self.store]
        with started(self.program, "serve", *where, *flags) as server:
            yield server

    def load(self, url: str, connections: int, seconds: int) -> Load:
        script = WORK / "till.lua"
        tokens = ", ".join(map(json.dumps, self.tokens))
        script.write_text(SCRIPT.format(tokens=tokens, seed=uuid.uuid4().int % 10**9))
        flags = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=40s"]
        said = subprocess.check_output(["wrk", *flags, f"-s{script}", url], text=True)
        paid, refused, wrong, took, median = map(int, said.split("counted")[1].split())
        return Load(paid / took * 1e6, refused / took * 1e6, wrong, median / 1000)

    def healthy(self, url: str, connections: int, seconds: int) -> Load:
        found = self.load(url, connections, seconds)
        if found.wrong or found.refused:
            sys.exit(f"{self.program} failed calls: {found}")
        return found

    def execute(self, statement: str) -> str:
        if not self.store.startswith("sqlite:"):
            return psql(self.store, statement)
        path = self.store.removeprefix("sqlite:")
        with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
            return "".join(str(row[0]) for row in connection.execute(statement))

    def copy(self, name: str, count: int, changes: dict[str, str]) -> None:
        """Multiplies one of the table's rows, in which `n` counts the copies."""
        columns = (
            f"SELECT group_concat(name) FROM pragma_table_info('{name}')"
            if self.store.startswith("sqlite:")
            else "SELECT string_agg(column_name, ',' ORDER BY ordinal_position) "
            f"FROM information_schema.columns WHERE table_name = '{name}'"
        )
        names = self.execute(columns).split(",")
        values = ", ".join(changes.get(it, it) for it in names)
        self.execute(
            f"""INSERT INTO {name} WITH RECURSIVE copies(n) AS (
                SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
            SELECT {values} FROM (SELECT * FROM {name} LIMIT 1) one, copies"""
        )

    def analyze(self) -> None:
        """As PostgreSQL would by itself, in time."""
        if not self.store.startswith("sqlite:"):
            self.execute("VACUUM ANALYZE")
            self.execute("CHECKPOINT")


def build(name: str = "till", tool: Tool = NOW) -> Path:
    folder = WORK / name
    (folder / "operations").mkdir(parents=True, exist_ok=True)
    verbs = {"pay": "false", "mint": "true", "book": "true"}
    records = [RECORD.format(verb=verb, secret=it) for verb, it in verbs.items()]
    (folder / "operations/till.yaml").write_text("---\n".join(records))
    (folder / "opgen.yaml").write_text("name: till\n")
    (folder / "Cargo.toml").write_text(MANIFEST.replace("NAME", name))
    (folder / "main.rs").write_text(MAIN)
    shutil.copy(tool.source / "Cargo.lock", folder)
    run(folder, tool.program, "build")
    run(folder, "cargo", "build", "--release")
    return TARGET / "release" / name


def build_release() -> Path:
    program = TARGET / "release/till-release"
    return program if program.exists() else build(program.name, release())


def psql(url: str, statement: str) -> str:
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url, "-c", statement]
    return subprocess.check_output(command, text=True).strip()


@contextmanager
def opened(program: Path, kind: str) -> Iterator[Till]:
    """On a new store of the `kind` SQLite or PostgreSQL, with a token for each caller."""
    postgres, database = os.environ["POSTGRES"], f"till_{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        psql(postgres, f"CREATE DATABASE {database}")
        store = postgres.replace("/postgres?", f"/{database}?")
        store = f"sqlite:{folder}/store.db" if kind == "SQLite" else store
        create = [str(program), "tokens", "create", "--store", store, "--kind", "agent"]
        made = [
            subprocess.run(
                [*create, "--name", f"c{it}"], check=True, capture_output=True
            )
            for it in range(CALLERS)
        ]
        yield Till(program, store, [json.loads(it.stdout)["token"] for it in made])
        psql(postgres, f"DROP DATABASE {database} WITH (FORCE)")


STORES = ["SQLite", "PostgreSQL"]
