"""Keeps schemathesis from blaming the server for what its own valid requests ask for."""

import itertools
from typing import Any

import schemathesis

HEADER = "Idempotency-Key"
numbers = itertools.count()


@schemathesis.hook
def before_call(
    context: schemathesis.HookContext, case: Any, kwargs: dict[str, Any]
) -> None:
    # It parses a download by its media type, which random bytes don't fit.
    if case.path == "/_ops/artifacts":
        case.media_type = "application/octet-stream"
    # Editing a negative case's headers would give it back the token that it leaves out.
    if not case.meta.generation.mode.is_positive:
        return
    # A repeated key would replay the creation of something that is since deleted.
    if key := (case.headers or {}).get(HEADER):
        new = next(numbers)
        case.headers[HEADER] = f'"{new}"' if key[0] == '"' else f"{new}-{key}"[:255]
