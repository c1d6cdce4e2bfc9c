"""Seeded values for a schema: valid ones, and ones with a single slip."""

import random
import re
from typing import Any

from places import Document, step
from rstr import Rstr

SAMPLES: list[Any] = [None, True, 0, -1, 1.5, "", "text", "7", [], [1], {}, {"a": 1}]
KINDS = {
    "properties": "object",
    "required": "object",
    "additionalProperties": "object",
    "items": "array",
    "pattern": "string",
    "minimum": "number",
}
# The schemas that judge the parts of a sample.
INNER = ["items", "additionalProperties"]
DEEPEST = 6


class Values:
    """`absent` is the keyword, `readOnly` or `writeOnly`, whose members do not travel this way."""

    def __init__(self, document: Document, absent: str, chance: random.Random) -> None:
        self.document, self.absent, self.chance = document, absent, chance
        # Of the last value: the schemas that had a say, and its parts until the slip.
        self.met: set[str] = set()
        self.parts = self.slip = 0

    def make(self, pointer: str, slips: bool) -> Any:
        state = self.chance.getstate()
        self.met, self.parts, self.slip = set(), 0, 0
        value = self.value([pointer], 0)
        if not slips:
            return value
        slip = self.chance.randint(1, self.parts)
        self.chance.setstate(state)
        self.parts, self.slip = 0, slip
        return self.value([pointer], 0)

    def gather(self, pointer: str, into: dict[str, Any]) -> None:
        """The schemas that hold together, with one branch of each union."""
        schema = self.document.at(pointer)
        self.met.add(pointer)
        if pointer in into or not isinstance(schema, dict):
            return
        into[pointer] = schema
        if "$ref" in schema:
            self.gather(self.document.target(schema), into)
        for index in range(len(schema.get("allOf", []))):
            self.gather(f"{pointer}/allOf/{index}", into)
        for union in filter(schema.get, ["oneOf", "anyOf"]):
            index = self.chance.randrange(len(schema[union]))
            self.gather(f"{pointer}/{union}/{index}", into)

    def value(self, pointers: list[str], depth: int) -> Any:
        parts: dict[str, Any] = {}
        for pointer in pointers:
            self.gather(pointer, parts)
        said = {key: it for part in parts.values() for key, it in part.items()}
        self.parts += 1
        slips, chance = self.parts == self.slip, self.chance
        if slips:
            chance = self.chance = random.Random(chance.random() + self.slip)
        if depth > 2 * DEEPEST or (slips and chance.random() < 0.4):
            self.met |= {f"{at}/{key}" for at in parts for key in INNER}
            return chance.choice(SAMPLES)
        if said.get("nullable") and chance.random() < 0.1:
            return None
        if listed := [said["const"]] if "const" in said else said.get("enum"):
            one = chance.choice(listed)
            return one * 2 if slips and isinstance(one, str | int) else one
        implied = (kind for key, kind in KINDS.items() if key in said)
        kind = said.get("type") or next(implied, None)
        match chance.choice(kind) if isinstance(kind, list) else kind:
            case "object":
                return self.members(parts, depth, slips)
            case "array":
                least = said.get("minItems", 0)
                most = said.get("maxItems", least + 2)
                count = self.between(least, most, slips, int(depth < DEEPEST) * 2)
                inner = [f"{at}/items" for at in parts if "items" in parts[at]]
                return [self.value(inner, depth + 1) for _ in range(min(count, 30))]
            case "string":
                return self.text(said, slips)
            case "integer" | "number":
                least = said.get("minimum", min(0, said.get("maximum", 0)))
                most = said.get("maximum", least + 1000)
                return self.between(int(least), int(most), slips, 2**53)
            case "boolean":
                return chance.random() < 0.5
            case "null":
                return None
        return chance.choice(SAMPLES)

    def between(self, least: int, most: int, slips: bool, spread: int) -> int:
        if slips:
            return self.chance.choice([least - 1, most + 1])
        most = max(least, min(most, least + spread))
        return self.chance.choice([least, most, self.chance.randint(least, most)])

    def text(self, said: dict[str, Any], slips: bool) -> str:
        if "pattern" in said:
            try:
                text = Rstr(self.chance).xeger(said["pattern"])
            except (re.error, KeyError):
                text = str(said.get("example", ""))
            # Validators differ on whether a line break can end a text.
            return " ".join(text.split()) + "!" * slips
        least = said.get("minLength", 0)
        length = self.between(least, said.get("maxLength", least + 8), slips, 300)
        return "".join(self.chance.choices("abcé1", k=min(length, 5000)))

    def members(self, parts: dict[str, Any], depth: int, slips: bool) -> Any:
        declared: dict[str, list[str]] = {}
        required: list[str] = []
        for at, part in parts.items():
            for name in part.get("properties", {}):
                declared.setdefault(name, []).append(f"{at}/properties{step(name)}")
            required += part["required"] if part.get("required") else []
        share = min(0.6, 6 / (1 + len(declared))) / (1 + depth) * (depth < DEEPEST)
        names = required + [it for it in declared if self.chance.random() < share]
        others = [
            f"{at}/additionalProperties"
            for at, part in parts.items()
            if isinstance(part.get("additionalProperties"), dict)
        ]
        if slips and required and self.chance.random() < 0.6:
            gone = self.chance.choice(required)
            names = [it for it in names if it != gone]
        elif slips or (others and depth < DEEPEST):
            names.append("unheardOf")
        return {
            name: self.value(declared.get(name, others), depth + 1)
            for name in dict.fromkeys(names)
            if not any(
                self.document.says(at, self.absent) for at in declared.get(name, [])
            )
        }
