"""Lays an OpenAPI document out for templates/config/api_reference.html."""

from http import HTTPStatus
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

Json = dict[str, Any]

LIMITS = {
    "minimum": "At least {:,}.",
    "maximum": "At most {:,}.",
    "maxLength": "Up to {:,} characters.",
    "maxItems": "Up to {:,} entries.",
}

_markdown = MarkdownIt("zero").enable("backticks")


def outline(document: Json) -> Json:
    shapes = document["components"]["schemas"]
    sections: dict[str, list[Json]] = {tag["name"]: [] for tag in document["tags"]}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            sections[operation["tags"][0]].append(_operation(method, path, operation, shapes))
    objects = [
        {"name": name, "about": _prose(shape.get("description", "")), "fields": _fields(shape, "optional")}
        for name, shape in shapes.items()
        if not (name.endswith("Request") or _is_page(name))
    ]
    info = document["info"]
    return {"info": info, "about": _prose(info["description"]), "sections": sections, "objects": objects}


def _operation(method: str, path: str, operation: Json, shapes: Json) -> Json:
    parameters = [
        _field(each["name"], each["schema"] | each, each["in"])
        for each in operation.get("parameters", [])
        if each["in"] != "path"
    ]
    bodies = {
        media: _fields(shapes[_name(body["schema"])], "required")
        for media, body in operation.get("requestBody", {}).get("content", {}).items()
    }
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path,
        "summary": operation["summary"],
        "about": _prose(operation.get("description", "")),
        "inputs": ({"Parameter": parameters} if parameters else {}) | bodies,
        "answers": [_answer(int(status), each, shapes) for status, each in operation["responses"].items()],
    }


def _answer(status: int, response: Json, shapes: Json) -> Json:
    body = ""
    for media, content in response.get("content", {}).items():
        if _is_page(name := _name(content["schema"])):
            body = format_html("a page of {}", _type(shapes[name]["properties"]["results"]["items"]))
        elif media == "application/json":
            body = _type(content["schema"])
        else:
            body = format_html("{}: {}", media, _type(content["schema"]))
    return {
        "status": status,
        "body": body,
        "about": _prose(response["description"] or HTTPStatus(status).phrase),
    }


def _fields(shape: Json, mark: str) -> list[Json]:
    """`mark` is the rarer case, which gets a tag: required in a request, optional in an answer."""
    required = shape.get("required", ())
    return [
        _field(name, field, mark if (name in required) == (mark == "required") else "")
        for name, field in shape.get("properties", {}).items()
    ]


def _field(name: str, field: Json, tag: str) -> Json:
    facts = [field.get("description", "")]
    if choices := field.get("items", field).get("enum"):
        facts.append(f"Values: {', '.join(f'`{choice}`' for choice in choices)}.")
    facts += [words.format(field[limit]) for limit, words in LIMITS.items() if field.get(limit)]
    return {"name": name, "type": _type(field), "tag": tag, "about": _prose(" ".join(facts))}


def _type(field: Json) -> str:
    if name := _name(field):
        return format_html('<a href="#{0}">{0}</a>', name)
    kind = field.get("format", "string") if field["type"] == "string" else field["type"]
    if kind == "array":
        kind = format_html("list of {}", _type(field["items"]))
    return format_html("{} or null", kind) if field.get("nullable") else kind


def _name(schema: Json) -> str:
    return schema.get("$ref", "").rpartition("/")[2]


def _is_page(name: str) -> bool:
    return name.startswith("Paginated")


def _prose(text: str) -> SafeString:
    return mark_safe(_markdown.renderInline(text))  # It escapes all but the code spans that it makes.
