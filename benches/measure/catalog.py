"""The catalog that every tool is given: groups of ten operations, as records and as TypeSpec."""

from pathlib import Path
from typing import NamedTuple


class Field(NamedTuple):
    name: str
    required: bool
    schema: str
    typespec: str
    decorators: str = ""


ID = Field("id", True, "string", "string")
COMMON = [
    Field(
        "name",
        True,
        "{type: string, minLength: 1, maxLength: 80}",
        "string",
        "@minLength(1) @maxLength(80) ",
    ),
    Field(
        "count",
        True,
        "{type: integer, minimum: 0, maximum: 1000}",
        "int64",
        "@minValue(0) @maxValue(1000) ",
    ),
    Field("ratio", False, "number", "float64"),
    Field("active", False, "boolean", "boolean"),
    Field("tags", False, "{type: array, items: string}", "string[]"),
    Field("status", True, "Status", "Status"),
]
BODY = [*COMMON, Field("address", False, "Address", "Address")]
QUERY = [*COMMON, Field("cursor", False, "string", "string")]
OUTPUT = [ID, *COMMON, Field("price", True, "Money", "Money")]

READS = {"get": "GET", "list": "GET", "search": "POST"}
MUTATIONS = ["create", "update", "rename", "send", "copy", "archive", "restore"]
METHODS = READS | dict.fromkeys(MUTATIONS, "POST")

SHARED_RECORDS = """\
types:
  Status: {type: string, enum: [draft, active, closed]}
  Address:
    type: object
    required: [street, city]
    properties: {street: string, city: string, postcode: string}
  Money:
    type: object
    required: [amount, currency]
    properties: {amount: integer, currency: string}
"""
SHARED_TYPESPEC = """\
using Http;
@service(#{ title: "catalog" })
namespace Catalog;
enum Status { draft, active, closed }
model Address { street: string; city: string; postcode?: string; }
model Money { amount: int64; currency: string; }
"""


def groups(operations: int) -> list[str]:
    return [f"area{index}" for index in range(operations // len(METHODS))]


def write_records(folder: Path, operations: int) -> None:
    records = folder / "operations"
    records.mkdir(parents=True, exist_ok=True)
    settings = "name: catalog\nauth: none\nallow: [large-catalog]\n"
    (folder / "opgen.yaml").write_text(settings)
    (records / "shared.yaml").write_text(SHARED_RECORDS)
    for group in groups(operations):
        texts = [record(group, verb) for verb in METHODS]
        (records / f"{group}.yaml").write_text("---\n".join(texts))


def record(group: str, verb: str) -> str:
    method = METHODS[verb]
    policy = (
        "effect: mutation\nidempotency: none\n"
        "task: immediate\napproval: never\nprogrammatic: direct_only"
    )
    return f"""\
id: {group}.{verb}
description: {verb.title()} an item of {group}.
{"effect: read" if verb in READS else policy}
inputSchema:
{schema([ID, *(QUERY if method == "GET" else BODY)])}
outputSchema:
{schema(OUTPUT)}
bindings:
  rest: {method} /{group}/{{id}}/{verb}
  mcp: {group}_{verb}
  cli: {group} {verb} <id>
"""


def schema(fields: list[Field]) -> str:
    required = ", ".join(field.name for field in fields if field.required)
    lines = ["  type: object", f"  required: [{required}]", "  properties:"]
    return "\n".join(lines + [f"    {it.name}: {it.schema}" for it in fields])


def write_typespec(folder: Path, operations: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = groups(operations)
    imports = ["@typespec/http", *(f"./{group}.tsp" for group in names)]
    head = "".join(f'import "{it}";\n' for it in imports)
    (folder / "main.tsp").write_text(head + SHARED_TYPESPEC)
    for group in names:
        texts = "".join(operation(group, verb) for verb in METHODS)
        (folder / f"{group}.tsp").write_text(
            f"using Http;\nnamespace Catalog;\n{texts}"
        )


def operation(group: str, verb: str) -> str:
    method, name = METHODS[verb], f"{group.title()}{verb.title()}"
    models = f"model {name}Output {{ {members(OUTPUT, '', ';')} }}\n"
    if method == "GET":
        arguments = members(QUERY, "@query(#{ explode: true }) ", ",")
    else:
        models += f"model {name}Input {{ {members(BODY, '', ';')} }}\n"
        arguments = f"@body body: {name}Input"
    return f"""{models}\
/** {verb.title()} an item of {group}. */
@tag("{group}") @route("/{group}/{{id}}/{verb}") @{method.lower()}
op {group}_{verb}(@path id: string, {arguments}): {name}Output;
"""


def members(fields: list[Field], place: str, end: str) -> str:
    return " ".join(
        f"{place}{it.decorators}{it.name}{'' if it.required else '?'}: {it.typespec}{end}"
        for it in fields
    )
