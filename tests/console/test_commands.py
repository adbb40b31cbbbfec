from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from orgs.models import Organization
from tests.people import PASSWORD, Person


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_create_org_prints_a_link_that_sets_the_password_once(database):
    printed = run("create_org", "acme", "--plan", "business", "--admin", "first@acme.example")
    link, client = urlsplit(printed.splitlines()[-1]).path, Client()

    client.post(client.get(link).url, {"password1": PASSWORD, "password2": PASSWORD})

    signed_in = Client().post("/accounts/login/", {"login": "First@acme.example", "password": PASSWORD})
    assert signed_in.url == "/"
    assert "password1" not in Client().get(link, follow=True).text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("create_org new --plan gold --admin a@new.example", "The plans are"),
        ("create_org new --plan free --admin nobody", "(?i)mail"),
        ("create_org {slug} --plan free --admin a@new.example", "already exists"),
        ("create_token new a@new.example", "no organization 'new'"),
        ("create_token {slug} {admin} --role member", "last org admin"),
        ("set_plan {slug} business --allowance -1", "greater than or equal to 0"),
        ("serve --workers 2", "REDIS_URL"),
    ],
)
def test_bad_command_says_why_and_leaves_nothing(org, settings, arguments, words):
    settings.REDIS_URL = ""

    with pytest.raises(CommandError, match=words):
        run(*arguments.format(slug=org.slug, admin=org.admin.email).split())

    assert not Organization.objects.filter(slug="new").exists()


@pytest.mark.parametrize(("options", "status"), [([], 403), (["--role", "author"], 201)])
def test_create_token_adds_the_member_and_prints_the_token_last(org, options, status):
    email = f"new@{org.slug}.example"
    person = Person(org.server, None, run("create_token", org.slug, email, *options).splitlines()[-1], email)

    assert person.request("POST", "agents/", handle="poet", name="Poet").status_code == status


@pytest.mark.parametrize(
    ("arguments", "allowance"),
    [(["enterprise"], 50_000), (["business", "--allowance", "0"], 0), (["free"], 0)],
)
def test_set_plan_changes_the_allowance(org, arguments, allowance):
    run("set_plan", org.slug, *arguments)

    assert org.admin.ok("GET", "usage/")["allowance"] == allowance
