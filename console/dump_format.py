"""Django's JSON Lines format, for `dump` and `load`. It also reads what earlier releases wrote."""

from collections.abc import Iterator
from typing import Any

from django.core.serializers import jsonl

from billing.apps import STANDARD_PLANS
from billing.models import Plan

MOVED_MODELS = {
    "conversations.project": "projects.project",
    "conversations.projectmember": "projects.projectmember",
    "conversations.file": "projects.file",
    "conversations.fileversion": "projects.fileversion",
    "conversations.widget": "gateways.widget",
}
RENAMED_FIELDS = {("conversations.conversation", "door"): "channel"}
REMOVED_FIELDS = {"conversations.conversation": ["last_agent"]}
# Where an earlier row needs another value than the field's default.
ADDED_FIELDS = {"orgs.user": {"proven": None}}

Serializer = jsonl.Serializer


class Deserializer(jsonl.Deserializer):
    def _handle_object(self, row: Any) -> Iterator[Any]:
        match row:
            case {"model": str(label), "fields": dict(fields)}:
                row["model"] = MOVED_MODELS.get(label, label)
                row["fields"] = {RENAMED_FIELDS.get((label, name), name): fields[name] for name in fields}
                row["fields"] = ADDED_FIELDS.get(label, {}) | row["fields"]
                if label == "billing.plan" and fields.get("slug") == Plan.FREE:
                    row["fields"].setdefault("monthly_tokens", STANDARD_PLANS[Plan.FREE][1])
                for name in REMOVED_FIELDS.get(label, ()):
                    row["fields"].pop(name, None)
        return super()._handle_object(row)  # type: ignore[misc]
