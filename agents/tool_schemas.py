"""MCP servers describe their tools' arguments more loosely than models accept."""

import json
from functools import lru_cache
from typing import Any

_ONE_SCHEMA = ("items", "additionalProperties", "not")
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_COMBINATIONS = ("anyOf", "oneOf", "allOf")


@lru_cache(maxsize=2000)
def offerable(schema_json: str) -> dict[str, Any] | None:
    """The mended schema, or None if no model would take it. Slow for one that it has not seen."""
    from jsonschema import Draft202012Validator, SchemaError  # Only agents with integrations need it.

    try:
        schema = json.loads(schema_json)
        if schema.get("type", "object") != "object":
            return None
        schema = _with_plain_root(schema)
        Draft202012Validator.check_schema(schema, format_checker=None)
    except (SchemaError, TypeError, AttributeError, RecursionError):
        return None
    return schema


def _with_plain_root(schema: dict[str, Any]) -> dict[str, Any]:
    """It may allow more than the original: the server still checks each call."""
    root = _mended({**schema, "type": "object"})
    # The APIs want a plain object at the top, so the alternatives' properties all become optional ones.
    branches = [branch for name in _COMBINATIONS for branch in root.pop(name, ())]
    branches += [{"$ref": root.pop("$ref")}] if "$ref" in root else []
    for branch in branches:
        root["properties"] = _target(branch, root).get("properties", {}) | root["properties"]
    return {name: value for name, value in root.items() if name not in ("not", "enum")}


def _target(branch: Any, root: dict[str, Any]) -> dict[str, Any]:
    if isinstance(branch, dict) and "$ref" in branch:
        group, _, name = str(branch["$ref"]).removeprefix("#/").partition("/")
        branch = root.get(group, {}).get(name) if group in _SCHEMAS_BY_NAME else None
    return branch if isinstance(branch, dict) else {}


def _mended(schema: Any) -> Any:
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
    for name in schema.keys() & _ONE_SCHEMA:
        schema[name] = _mended(schema[name])
    for name in schema.keys() & _SCHEMAS_BY_NAME:
        schema[name] = {key: _mended(value) for key, value in schema[name].items()}
    for name in schema.keys() & (*_COMBINATIONS, "prefixItems"):
        schema[name] = [_mended(each) for each in schema[name]]
    return schema
