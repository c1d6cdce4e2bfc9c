"""Holds a document against the one that opgen writes after importing it.

Nothing may be dropped, and jsonschema-rs must judge each value alike by both, unless the import
has told of a change to a schema that the value was made from.
"""

import copy
import random
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import jsonschema_rs
from places import Document, dropped, outline, step
from values import Values

VALUES = 40
HOLDERS = ["allOf", "anyOf", "oneOf", "not", "items", "additionalProperties"]
# The member that does not travel in a request, and the one that does not in a response.
ABSENT = ["readOnly", "writeOnly"]


def with_probes(root: Any) -> Any:
    """The document with an operation that answers with each named schema."""
    document = Document(copy.deepcopy(root))
    for index, name in enumerate(document.at(document.named)):
        body = {"schema": {"$ref": f"#{document.named}{step(name)}"}}
        content = (
            body if document.is_swagger else {"content": {"application/json": body}}
        )
        document.root["paths"][f"/probe/{index}"] = {
            "get": {"responses": {"200": content}, "produces": ["application/json"]}
        }
    return document.root


def judge(
    document: Document, pointers: list[str], absent: str
) -> Callable[[int, Any], bool]:
    """Says whether a value fits the schema at one of `pointers`, by its index."""
    reached: dict[str, str] = {}
    pending = list(pointers)

    def to(pointer: str) -> Any:
        pending.append(pointer)
        return {"$ref": "#/$defs/" + reached.setdefault(pointer, str(len(reached)))}

    def modern(at: str) -> Any:
        schema = document.at(at)
        if not isinstance(schema, dict):
            return schema
        new = {key: it for key, it in schema.items() if key[0] != "$"}
        if "$ref" in schema:
            new = ({} if document.is_old else new) | to(document.target(schema))
        for key in HOLDERS & new.keys():
            many = isinstance(new[key], list) and range(len(new[key]))
            new[key] = (
                [to(f"{at}/{key}/{it}") for it in many] if many else to(f"{at}/{key}")
            )
        members = {it: f"{at}/properties{step(it)}" for it in new.get("properties", [])}
        new["properties"] = {name: to(it) for name, it in members.items()}
        required = new.get("required")
        new["required"] = [
            name
            for name in (required if isinstance(required, list) else [])
            if name not in members or not document.says(members[name], absent)
        ]
        for strict, bound in [
            ("exclusiveMinimum", "minimum"),
            ("exclusiveMaximum", "maximum"),
        ]:
            if isinstance(new.get(strict), bool) and new.pop(strict) and bound in new:
                new[strict] = new.pop(bound)
        if "pattern" in new:
            # JavaScript takes a hyphen after a class for itself, and this validator does not.
            new["pattern"] = new["pattern"].replace(r"\w-", r"\w\-")
        if new.get("type") == "file":
            del new["type"]
        for key in ["examples", "deprecated", "definitions"]:
            new.pop(key, None)
        is_nullable = schema.get("nullable") or schema.get("x-nullable")
        return {"anyOf": [{"type": "null"}, new]} if is_nullable else new

    roots = {str(index): to(it) for index, it in enumerate(pointers)}
    definitions: dict[str, Any] = {}
    while pending:
        if reached[at := pending.pop()] not in definitions:
            definitions[reached[at]] = modern(at)
    validator = jsonschema_rs.Draft202012Validator(
        {"properties": roots, "$defs": definitions}, validate_formats=False
    )
    return lambda index, value: validator.is_valid({str(index): value})


def compare(
    source: Any, written: Any, report: Any, counts: Counter[str]
) -> Iterator[str]:
    """Gives each fault, and counts what it has compared."""
    before, after = Document(source), Document(written)
    kept = {outline(route): it for route, it in after.operations()}
    skipped = {it["operation"] for it in report["skipped"]}
    pairs: list[dict[tuple[str, str], str]] = [{}, {}]
    for route, old in before.operations():
        if route in skipped:
            continue
        new = kept[outline(route)]
        yield from (f"{route} has lost {it}" for it in dropped(old, new))
        if "/probe/" not in route:
            counts["responses"] += len(old.statuses)
            counts["media types"] += sum("/" in media for _, media in old.schemas)
            counts["sets of scopes"] += sum(map(bool, old.scopes))
        for (holder, media), was in old.schemas.items():
            now = new.schemas.get((holder, media))
            is_value = "/" not in media or media.endswith(("json", "urlencoded"))
            # One schema for JSON and for bytes is that of a file.
            twin = old.schemas.get((holder, "application/octet-stream"))
            is_file = was and twin and before.at(was) == before.at(twin)
            if was and now and is_value and not is_file:
                is_response = holder[0].isdigit() or holder == "default"
                pairs[is_response][was, now] = f"{route}, {holder} {media}"
    told = {
        it["at"].rsplit("/", depth)[0]: it["what"]
        for it in report["changed"]
        for depth in [0, 1]
    }
    for absent, places in zip(ABSENT, pairs, strict=True):
        old_fits = judge(before, [was for was, _ in places], absent)
        new_fits = judge(after, [now for _, now in places], absent)
        for index, ((was, _), place) in enumerate(places.items()):
            values = Values(before, absent, random.Random(was))
            counts["schemas"] += 1
            for number in range(VALUES):
                value = values.make(was, slips=number % 2 == 1)
                fits = old_fits(index, value)
                counts["valid" if fits else "invalid"] += 1
                if fits == new_fits(index, value):
                    continue
                if changes := sorted(told[it] for it in values.met & told.keys()):
                    counts[f"judged otherwise, where {changes[0]}"] += 1
                    continue
                verb = "refuses" if fits else "admits"
                yield f"{place} now {verb} {value!r:.400}"
                break
