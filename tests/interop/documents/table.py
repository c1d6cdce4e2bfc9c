"""The work of tests/interop/corpus: a row for each document, and status 1 if any check fails."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema_rs
import meaning
import yaml

ROOT = Path(__file__).resolve().parents[3]
# One project for all documents, so that its runtime is compiled once.
PROJECT = ROOT / "target/interop/corpus"
OUTPUT = PROJECT / "generated"
TOTALS: Counter[str] = Counter()
HOLD_ONE = ["additionalProperties", "contains", "else", "if", "items", "not", "then"]
HOLD_MANY = [
    "allOf",
    "anyOf",
    "oneOf",
    "prefixItems",
    "patternProperties",
    "properties",
]


class Failed(Exception):
    """A check did not pass."""


def load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def run(*command: str | Path) -> None:
    environment = os.environ | {
        "CARGO_TARGET_DIR": str(ROOT / "target"),
        "CARGO_PROFILE_DEV_DEBUG": "false",
        # Clippy as the compiler reuses the dependencies that the tests have built.
        "RUSTC_WORKSPACE_WRAPPER": "clippy-driver",
        "CLIPPY_ARGS": "-Dwarnings",
    }
    done = subprocess.run(
        command,
        cwd=PROJECT,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise Failed(f"{command[0]}: {(done.stdout + done.stderr)[-4000:]}")


def opgen(*arguments: str | Path) -> Any:
    command = [os.environ["OPGEN"], "--format", "json", *arguments]
    done = subprocess.run(
        command, cwd=PROJECT, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise Failed(f"opgen {arguments[0]}: {done.stdout[:4000]}{done.stderr}")
    return json.loads(done.stdout)


def conforms(value: Any, schema: Any, what: str) -> None:
    for error in jsonschema_rs.validator_for(schema).iter_errors(value):
        raise Failed(f"{what}, at {error.instance_path}: {error.message[:400]}")


def count_schemas(schema: Any) -> int:
    if not isinstance(schema, dict):
        return 0
    inner = [schema.get(keyword) for keyword in HOLD_ONE]
    for held in (schema.get(keyword, []) for keyword in HOLD_MANY):
        inner.extend(held.values() if isinstance(held, dict) else held)
    return 1 + sum(map(count_schemas, inner))


def schemas_in_contract() -> int:
    contract = load(OUTPUT / "contract.json")
    roots = [s for key, s in contract["$defs"].items() if not key.startswith("ops.")]
    for operation in contract["operations"]:
        if not operation["id"].startswith("ops."):
            roots += [operation["inputSchema"], operation.get("outputSchema")]
    return sum(map(count_schemas, roots))


def check_documents(specs: Path) -> None:
    for name, version in [("openapi.json", "3.1"), ("openapi-3.0.json", "3.0")]:
        conforms(
            load(OUTPUT / name), load(specs / f"openapi-{version}.schema.json"), name
        )
        run("openapi-spec-validator", OUTPUT / name)
    tools = load(OUTPUT / "mcp.json")["tools"]
    for revision in ["2025-11-25", "2026-07-28"]:
        schema = load(specs / f"mcp-{revision}.schema.json")
        schema |= {"type": "array", "items": {"$ref": "#/$defs/Tool"}}
        conforms(tools, schema, f"the tools under MCP {revision}")
    run(
        "node",
        ROOT / "target/interop/node/documents/list-tools.mjs",
        OUTPUT / "mcp.json",
    )


def check_sdk() -> None:
    run("tsc", "--project", OUTPUT / "typescript")
    run("node", OUTPUT / "typescript/index.js")


def check_crate() -> None:
    shutil.copy(ROOT / "Cargo.lock", PROJECT)
    run("cargo", "build", "--quiet", "--features", "cli,mock")


def imported(document: Path) -> Any:
    for folder in ["operations", ".opgen-import"]:
        shutil.rmtree(PROJECT / folder, ignore_errors=True)
    (PROJECT / "opgen.yaml").unlink(missing_ok=True)
    return opgen("import", document.resolve(), "--name", "corpus")


def check_meaning(document: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    is_json = document.suffix == ".json"
    source = load(document) if is_json else yaml.safe_load(document.read_bytes())
    if "paths" not in source:
        return counts
    probed = PROJECT / "probed.json"
    probed.write_text(json.dumps(meaning.with_probes(source), default=str))
    report = imported(probed)
    opgen("build")
    written = load(OUTPUT / "openapi.json")
    if faults := list(meaning.compare(load(probed), written, report, counts)):
        raise Failed("\n".join([f"{len(faults)} faults of meaning", *faults[:40]]))
    return counts


def row(document: Path, specs: Path, compile_crate: bool) -> list[object]:
    TOTALS.update(check_meaning(document))
    report = imported(document)
    for skip in report["skipped"]:
        print(
            f"{document.name}: skipped {skip['operation']}: {skip['reason']}",
            file=sys.stderr,
        )
    with (PROJECT / "opgen.yaml").open("a") as settings:
        settings.write("emit: [openapi-3.0, typescript]\n")
    codes = [found["code"] for found in opgen("build")["diagnostics"]]
    check_documents(specs)
    check_sdk()
    if compile_crate:
        check_crate()
    schemas, values = schemas_in_contract(), codes.count("value-fallback")
    counts = [
        report["imported"],
        len(report["skipped"]),
        len(report["changed"]),
        schemas,
    ]
    return [*counts, f"{values} ({values / schemas:.2%})", "passes"]


def documents(paths: list[Path], specs: Path) -> Iterator[Path]:
    for path in paths:
        found = sorted(path.rglob("*")) if path.is_dir() else [path]
        for file in found:
            if (
                file.suffix in {".json", ".yaml", ".yml"}
                and file.parent.resolve() != specs
            ):
                yield file


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/interop/corpus")
    parser.add_argument("paths", nargs="+", type=Path, metavar="FOLDER|FILE")
    parser.add_argument(
        "--specs", type=Path, help="the official schemas; FOLDER/specs by default"
    )
    parser.add_argument(
        "--below", type=int, metavar="KIB", help="leave larger documents out"
    )
    parser.add_argument(
        "--no-compile", action="store_true", help="do not compile the crates"
    )
    options = parser.parse_args()
    specs = (options.specs or options.paths[0] / "specs").resolve()
    if not specs.is_dir():
        parser.error(
            f"{specs} is no folder; CONTRIBUTING.md says what --specs must hold"
        )
    chosen = [
        document
        for document in documents(options.paths, specs)
        if options.below is None or document.stat().st_size < options.below * 1024
    ]
    if not chosen:
        parser.error("there is no JSON or YAML document there")

    PROJECT.mkdir(parents=True, exist_ok=True)
    # Written once, since clippy starts over whenever this file is touched.
    (PROJECT / "Cargo.toml").write_text(
        '[workspace]\nmembers = ["generated"]\nresolver = "3"\n'
    )
    lines = [
        "| Document | Imported | Skipped | Changes | Schemas | As `Value` | `tsc --strict` |"
    ]
    lines.append("|---|--:|--:|--:|--:|--:|---|")
    failures = 0
    for document in chosen:
        try:
            cells = row(document, specs, not options.no_compile)
        except Failed as failure:
            print(f"{document.name} failed: {failure}", file=sys.stderr)
            cells, failures = ["failed", "", "", "", "", ""], failures + 1
        lines.append(f"| {' | '.join(map(str, [document.name, *cells]))} |")
    print("\n".join(lines))
    print("\nCompared:", *(f"{count} {it}" for it, count in TOTALS.items()), sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
