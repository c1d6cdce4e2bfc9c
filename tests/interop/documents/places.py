"""What an OpenAPI or Swagger document says of each operation, read without opgen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"]


def step(name: object) -> str:
    return "/" + str(name).replace("~", "~0").replace("/", "~1")


@dataclass
class Operation:
    # The pointer of each schema, or None for a media type that has none. A key is
    # ("request", media type), (status, media type) or (where a parameter is, its name).
    schemas: dict[tuple[str, str], str | None] = field(default_factory=dict)
    statuses: set[str] = field(default_factory=set)
    scopes: set[frozenset[str]] = field(default_factory=set)


class Document:
    def __init__(self, root: Any) -> None:
        self.root = root
        self.is_swagger = "swagger" in root
        self.is_old = self.is_swagger or root["openapi"].startswith("3.0")
        self.named = "/definitions" if self.is_swagger else "/components/schemas"

    def at(self, pointer: str) -> Any:
        value = self.root
        for name in pointer.split("/")[1:]:
            name = name.replace("~1", "/").replace("~0", "~")
            value = value[int(name)] if isinstance(value, list) else value.get(name)
            if value is None:
                return {}
        return value

    def follow(self, pointer: str) -> str:
        while isinstance(value := self.at(pointer), dict) and "$ref" in value:
            pointer = self.target(value)
        return pointer

    def target(self, reference: Any) -> str:
        return unquote(reference["$ref"][1:])

    def says(self, pointer: str, keyword: str) -> bool:
        both = [self.at(pointer), self.at(self.follow(pointer))]
        return any(isinstance(it, dict) and it.get(keyword) is True for it in both)

    def operations(self) -> Iterator[tuple[str, Operation]]:
        for path in self.root["paths"]:
            item = self.follow("/paths" + step(path))
            for method in filter(self.at(item).get, METHODS):
                yield f"{method.upper()} {path}", self.operation(item, method, path)

    def content(self, holder: str) -> Iterator[tuple[str, str | None]]:
        for media, entry in self.at(holder + "/content").items():
            at = f"{holder}/content{step(media)}/schema"
            yield media.split(";")[0], at if "schema" in entry else None

    def operation(self, item: str, method: str, path: str) -> Operation:
        at, found = f"{item}/{method}", Operation()

        def stated(key: str) -> Any:
            return self.at(at).get(key, self.root.get(key))

        for holder in [item + "/parameters", at + "/parameters"]:
            for index in range(len(self.at(holder))):
                own = self.follow(holder + step(index))
                place, name = self.at(own)["in"], self.at(own)["name"]
                if place in ["body", "formData"]:
                    schema = own + "/schema" if place == "body" else None
                    for media in stated("consumes") or ["application/json"]:
                        found.schemas["request", media] = schema
                elif self.is_swagger or "schema" in self.at(own):
                    # A path's parameters may be renamed, so they go by their place in it.
                    if place == "path":
                        name = str(path[: path.index("{" + name)].count("{"))
                    found.schemas[place, name] = (
                        own if self.is_swagger else own + "/schema"
                    )
        for media, schema in self.content(self.follow(at + "/requestBody")):
            found.schemas["request", media] = schema
        keys = list(self.at(at + "/responses"))
        for key in keys:
            response = self.follow(f"{at}/responses{step(key)}")
            # With no other success, this is the one.
            is_only = key == "default" and not any(it[0] in "23" for it in keys)
            status = "200" if is_only or key == "2XX" else key
            found.statuses.add(status)
            bodies = list(self.content(response))
            if "schema" in self.at(response):
                types = stated("produces") or ["application/json"]
                bodies = [(media, response + "/schema") for media in types]
            # These have no body, whatever a document says.
            if method != "head" and status not in ["204", "205", "304"]:
                found.schemas |= {(status, media): it for media, it in bodies}
        for requirement in stated("security") or []:
            found.scopes.add(frozenset().union(*requirement.values()))
        return found


def outline(route: str) -> str:
    return re.sub(r"\{[^}]*\}", "{}", route)


def dropped(before: Operation, after: Operation) -> list[str]:
    lost = [f"the response {it}" for it in before.statuses - after.statuses]
    for holder, media in before.schemas.keys() - after.schemas.keys():
        if holder not in ["path", "query", "header", "cookie"]:
            lost.append(f"{media} of {holder}")
    if any(before.scopes) and before.scopes != after.scopes:
        lost.append(f"the sets of scopes {[sorted(it) for it in before.scopes]}")
    return lost
