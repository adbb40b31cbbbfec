"""Organizations and the people in them, who use the running server as a customer's program would."""

import json
import secrets
import time
from contextlib import closing

import httpx
from django.test import Client
from django_scopes import scope

from billing.actions import set_plan
from billing.models import Plan
from console.actions import create_organization
from conversations.models import Reply
from orgs.actions import add_member, create_token
from orgs.models import Member

PASSWORD = "correct horse battery"

http = httpx.Client(timeout=30, trust_env=False, limits=httpx.Limits(max_connections=None))


def eventually(check, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return result


class Org:
    def __init__(self, server, plan="business"):
        self.server = server
        self.row = create_organization(slug=f"org-{secrets.token_hex(5)}", plan=Plan.objects.get(slug=plan))
        self.slug = self.row.slug
        self.admin = self.add("admin")

    def scope(self):
        return scope(org=self.row.id)

    def add(self, role="member", email=None):
        with self.scope():
            email = email or f"{role}-{secrets.token_hex(4)}@{self.slug}.example"
            member = add_member(actor=Member.operator(self.row), email=email, role=role)
            member.user.set_password(PASSWORD)
            member.user.save()
            return Person(self.server, member, create_token(actor=member, name="test"))

    def set_plan(self, plan="business", **overrides):
        with self.scope():
            set_plan(actor=Member.operator(self.row), plan=Plan.objects.get(slug=plan), **overrides)

    def configure(self, **fields):
        return self.admin.ok("PATCH", "web-search/", **fields)

    @property
    def used(self):
        return self.admin.ok("GET", "usage/")["used"]


class Person:
    def __init__(self, server, member, token, email=None):
        self.server, self.member, self.token = server, member, token
        self.email = email or member.user.email
        self.headers = {"Authorization": f"Bearer {token}"}

    def request(self, method, path, /, **fields):
        body = None if method in ("GET", "DELETE") else fields
        return http.request(method, f"{self.server}/api/v1/{path}", json=body, headers=self.headers)

    def ok(self, method, path, /, **fields):
        response = self.request(method, path, **fields)
        assert response.is_success, (response.status_code, response.text)
        return response.json() if response.content else None

    def pages(self):
        """Django's test client, signed in. It runs in this thread, so queries can be counted."""
        client = Client()
        client.force_login(self.member.user)
        return client

    def page_of(self, reply):
        """The HTML of the conversation that has the reply."""
        with scope(org=self.member.org_id):
            conversation = Reply.objects.get(id=reply["id"]).message.conversation
        return self.pages().get(conversation.get_absolute_url()).text

    def attach(self, conversation, name, data):
        url = f"{self.server}/api/v1/conversations/{conversation}/attachments/"
        return http.post(url, files={"file": (name, data)}, headers=self.headers)

    def conversation(self, **fields):
        return self.ok("POST", "conversations/", **fields)["id"]

    def send(self, text="@researcher what is tea?", conversation=None, **fields):
        """Returns the reply's id."""
        path = f"conversations/{conversation or self.conversation()}/messages/"
        return self.ok("POST", path, text=text, **fields)["reply"]

    def events(self, reply_id, after=None):
        """Yields (id, kind, data) as they arrive."""
        headers = self.headers | ({"Last-Event-ID": str(after)} if after else {})
        with http.stream(
            "GET", f"{self.server}/api/v1/replies/{reply_id}/events/", headers=headers
        ) as stream:
            assert stream.status_code == 200
            event = {}
            for line in stream.iter_lines():
                name, _, value = line.partition(": ")
                event[name] = value
                if name == "data":
                    yield int(event["id"]), event["event"], json.loads(value)

    def wait(self, reply_id):
        """The finished reply. Every test that waits also checks that the stream adds up to it."""
        *events, (_, last, reply) = self.events(reply_id)
        assert last == "done"
        assert "".join(data["text"] for _, kind, data in events if kind == "delta") == reply["text"]
        return reply

    def checked(self, reply):
        """The reply once its second reading, or its recheck, has ended."""

        def if_ended():
            now = self.ok("GET", f"replies/{reply['id']}/")
            return "pending" not in (now["check"], (now["recheck"] or {}).get("status")) and now

        return eventually(if_ended)

    def first_text(self, reply_id):
        """Waits for the first delta, and returns its id and text."""
        with closing(self.events(reply_id)) as events:
            return next((id, data["text"]) for id, kind, data in events if kind == "delta")

    def ask(self, text="@researcher what is tea?", conversation=None, **fields):
        return self.wait(self.send(text, conversation, **fields))


def codes(reply):
    return [notice["code"] for notice in reply["notices"]]


def cited(reply):
    return [source["url"].removeprefix("https://") for source in reply["sources"]]
