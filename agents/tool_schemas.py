"""Normalizes MCP tools' input schemas, which are often looser than model APIs accept."""

import json
from functools import lru_cache
from typing import Any

_SUBSCHEMA_KEYWORDS = ("items", "additionalProperties", "not")
_SCHEMA_MAP_KEYWORDS = ("properties", "patternProperties", "$defs", "definitions")
_COMBINATORS = ("anyOf", "oneOf", "allOf")


@lru_cache(maxsize=2000)
def normalize_schema(schema_json: str) -> dict[str, Any] | None:
    """The repaired schema, or None if no model would accept it. Slow on a cache miss."""
    from jsonschema import Draft202012Validator, SchemaError  # Only agents with integrations need it.

    try:
        schema = json.loads(schema_json)
        if schema.get("type", "object") != "object":
            return None
        schema = _flatten_root(schema)
        Draft202012Validator.check_schema(schema, format_checker=None)
    except (SchemaError, TypeError, AttributeError, RecursionError):
        return None
    return schema


def _flatten_root(schema: dict[str, Any]) -> dict[str, Any]:
    """The result may allow more than the original. That is safe: the MCP server validates each call."""
    root = _repair({**schema, "type": "object"})
    # The APIs want a plain object at the top, so the alternatives' properties all become optional ones.
    branches = [branch for name in _COMBINATORS for branch in root.pop(name, ())]
    if "$ref" in root:
        branches.append({"$ref": root.pop("$ref")})
    for branch in branches:
        root["properties"] = _resolve_ref(branch, root).get("properties", {}) | root["properties"]
    return {name: value for name, value in root.items() if name not in ("not", "enum")}


def _resolve_ref(branch: Any, root: dict[str, Any]) -> dict[str, Any]:
    if isinstance(branch, dict) and "$ref" in branch:
        group, _, name = str(branch["$ref"]).removeprefix("#/").partition("/")
        branch = root.get(group, {}).get(name) if group in _SCHEMA_MAP_KEYWORDS else None
    return branch if isinstance(branch, dict) else {}


def _repair(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    schema = {
        name: value for name, value in schema.items() if value is not None or name in ("default", "const")
    }
    types = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    if "object" in types:
        schema.setdefault("properties", {})
    if "array" in types:
        schema.setdefault("items", {})
    if isinstance(schema.get("items"), list):  # A tuple, as older drafts wrote it.
        schema["items"] = {"anyOf": schema["items"]} if schema["items"] else {}
    if isinstance(schema.get("required"), bool):
        del schema["required"]
    for name in schema.keys() & _SUBSCHEMA_KEYWORDS:
        schema[name] = _repair(schema[name])
    for name in schema.keys() & _SCHEMA_MAP_KEYWORDS:
        schema[name] = {key: _repair(value) for key, value in schema[name].items()}
    for name in schema.keys() & (*_COMBINATORS, "prefixItems"):
        schema[name] = [_repair(each) for each in schema[name]]
    return schema
