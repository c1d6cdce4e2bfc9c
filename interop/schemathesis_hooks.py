"""Makes each well-formed idempotency key new, so that calls get past the replay to a handler."""

import itertools
import re
from typing import Any

import schemathesis

HEADER = "Idempotency-Key"
numbers = itertools.count()


@schemathesis.hook
def before_call(
    context: schemathesis.HookContext, case: Any, kwargs: dict[str, Any]
) -> None:
    # Editing a negative case's headers would give it back the token that it leaves out.
    if not case.meta.generation.mode.is_positive:
        return
    key = (case.headers or {}).get(HEADER)
    if isinstance(key, str) and re.fullmatch(r"[!#-~]{1,200}", key):
        case.headers[HEADER] = f"{key}-{next(numbers)}"
