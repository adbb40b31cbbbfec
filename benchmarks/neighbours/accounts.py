"""Migrates, makes two organizations, and prints their accounts as JSON.

It runs in a process of its own, with the settings of the server that is measured.
"""

import json
import secrets
from typing import TypedDict

import django
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django_scopes import scope

from benchmarks.products.citewell_accounts import enrol

PEOPLE = 8


class Account(TypedDict):
    """An org admin."""

    token: str
    email: str
    password: str
    colleagues: list[str]


def _new_organization() -> Account:
    from orgs.actions import set_role
    from orgs.auth import member_for_token
    from orgs.models import Member, Role

    _, tokens = enrol(1 + PEOPLE)
    admin, *colleagues = filter(None, (member_for_token(f"Bearer {token}") for token in tokens))
    with scope(org=admin.org_id):
        set_role(actor=Member.operator(admin.org), member=admin, role=Role.ADMIN)
    password = secrets.token_urlsafe()
    hashed = make_password(password)
    for member in (admin, *colleagues):
        member.user.password = hashed
        member.user.save()
    emails = [member.user.email for member in colleagues]
    return Account(token=tokens[0], email=admin.user.email, password=password, colleagues=emails)


if __name__ == "__main__":
    django.setup()
    call_command("migrate", verbosity=0)
    print(json.dumps([_new_organization(), _new_organization()]))
