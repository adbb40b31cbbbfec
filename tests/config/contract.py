"""The served OpenAPI schema as a judge of answers, and a row for each of its paths to name."""

import schemathesis
from django.utils import timezone
from django_scopes import scope
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from conversations.engine import snapshots
from conversations.models import Reply
from documents.index import DocumentIndex
from research.models import Step, Study
from tests.fakes.mcp_server import connect
from tests.fakes.model import search
from tests.people import http
from tests.projects.helpers import with_clerk, write
from tests.research.helpers import table
from websearch.fetch import FetchedPage

NOT_FOUND = {"value": "", "problem": "", "is_cited": False}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


def served_schema(server):
    """Made stricter: an answer may have no field that the schema leaves out."""
    document = http.get(f"{server}/api/v1/schema/").json()
    for name, shape in document["components"]["schemas"].items():
        if not name.endswith("Request"):
            shape.setdefault("additionalProperties", False)
    return schemathesis.openapi.from_dict(document)


class Rows:
    def __init__(self, admin, model, crm):
        self.project = project = with_clerk(admin)
        project.put("notes.md", "Tea.\n")
        connect(admin, crm)
        model.will(search(), [write("a.md", "A [1]"), write("b.md", "B")], "Tea is a drink [1].")
        self.reply = project.ask()
        self.document = admin.ok("POST", "agents/clerk/knowledge/", title="Tea", text="Tea is hot.")["id"]
        self.attachment = admin.attach(project.conversation, "a.txt", "Tea").json()["id"]
        page = FetchedPage(
            "https://a.example/",
            "a.example",
            "Tea",
            DocumentIndex(["Tea"], has_pages=False),
            ("a.example",),
            timezone.now(),
        )
        with scope(org=admin.member.org_id):
            self.snapshot = snapshots.keep(Reply.objects.get(id=self.reply["id"]), page)["id"]
        self.admin = admin
        path = f"conversations/{admin.conversation(project=project.id)}/messages/"
        self.message = admin.ok("POST", path, text="Hello", agent=None)["id"]
        self.study, self.watch = self.new_study(), self.new_watch()

    def new_study(self):
        """A table that has a finished row, but no result."""
        made = table(self.admin, "Acme", "Bolt", project=self.project.id, agent="clerk")
        with scope(org=self.admin.member.org_id):
            Study.objects.filter(id=made.id).update(status="stopped", started_at=timezone.now())
            answer = Reply.objects.get(id=self.reply["id"])
            answer.activity.append({"tool": "fill_row", "status": "succeeded", "cells": [NOT_FOUND]})
            answer.save()
            for number in (1, 2):
                done = {"status": "done", "answer": answer} if number == 1 else {"status": "stopped"}
                Step.objects.create(
                    org_id=answer.org_id, study_id=made.id, role="item", number=number, **done
                )
        return made.id

    def new_watch(self):
        return self.admin.ok("POST", "watches/", reply=self.reply["id"], every="day")["id"]

    def parameters(self, path):
        """The real values for a path of the schema."""
        ids = {
            "agents": self.document,
            "approvals": self.reply["approvals"][path.endswith("reject/")],
            "conversations": self.project.conversation,
            "messages": self.message,
            "projects": self.project.id,
            "snapshots": self.snapshot,
            "studies": self.study,
            "watches": self.watch,
            "replies": self.reply["id"],
        }
        values = {
            "id": ids.get(path.split("/")[3]),
            "number": 2,
            "handle": "clerk",
            "name": "crm",
            "path": "notes.md",
        }
        values["attachment_id"] = self.attachment
        return {name: value for name, value in values.items() if f"{{{name}}}" in path}
