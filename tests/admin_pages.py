"""Reading and using the admin's pages through Django's test client."""

import csv
import html
import re
import secrets

from django.test import Client
from django.utils.html import strip_tags

from orgs.models import AuditEvent, User
from tests.people import eventually


def words(response):
    """The text that a person would read, on one line."""
    return " ".join(html.unescape(strip_tags(response.text.replace("><", "> <"))).split())


def post(client, path, /, **fields):
    return client.post(path, fields, follow=True)


def spreadsheet(response):
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines()))


def link_in(text, start):
    return re.search(rf"{start}[\w/:-]+/", text)[0]


def new_email():
    return f"{secrets.token_hex(5)}@acme.example"


def stranger():
    """Signed out, and at an address of their own, as sign-in attempts are counted by address."""
    return Client(REMOTE_ADDR=f"2001:db8:{secrets.token_hex(2)}:{secrets.token_hex(2)}::1")


def logged(org, action):
    with org.scope():
        return list(AuditEvent.objects.filter(action=action).order_by("created_at"))


def operator_pages():
    client = Client()
    client.user = User.objects.create_superuser(new_email())
    client.force_login(client.user)
    return client


def remove(client, path, rows, *, confirm=True):
    """The list's bulk delete."""
    step = {"post": "yes"} if confirm else {"index": 0}
    return post(client, path, action="delete_selected", _selected_action=[row.id for row in rows], **step)


def search(person):
    """The refusal's code, or None."""
    return person.request("POST", "search/", query="tea").json().get("code")


def delivered(page):
    """The page of invitations, once their mails have been sent or have failed."""
    address = page.redirect_chain[-1][0]
    eventually(lambda: "Sending" not in words(page.client.get(address)))
    return page.client.get(address)
