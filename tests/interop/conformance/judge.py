"""Fails unless just the checks of not-offered.yaml fail or warn.

The suite's own baseline passes over the scenarios that it does not score, and those of tasks are such.
Argument: the folder that holds the suite's results.
"""

import json
import re
import sys
from pathlib import Path

import yaml


def main(results: Path) -> None:
    text = (Path(__file__).parent / "not-offered.yaml").read_text(encoding="utf-8")
    listed = {name for names in yaml.safe_load(text).values() for name in names}
    met, surprises, passed, excused = set(), [], 0, 0
    for file in results.glob("*/*/checks.json"):
        scenario = re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*$", "", file.parent.name)
        for check in json.loads(file.read_text(encoding="utf-8")):
            passed += check["status"] == "SUCCESS"
            if check["status"] not in ("FAILURE", "WARNING"):
                continue
            name = f"{scenario}:{check['id']}"
            entries = listed & {scenario, name}
            met |= entries
            excused += bool(entries)
            if not entries:
                surprises.append(f"{name}: {check.get('errorMessage')}")
    assert not surprises, "\n".join(surprises)
    assert met == listed, f"these no longer fail: {sorted(listed - met)}"
    print(f"{passed} checks pass, and {excused} need what is not offered")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
