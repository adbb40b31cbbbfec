"""What the commands and the deployment files tell the operator is true."""

import os
import subprocess
from contextlib import suppress
from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import TOTP
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import RequestFactory
from django_scopes import scopes_disabled

from orgs import keys
from orgs.links import password_link
from orgs.models import StoredKey
from tests.console.test_commands import run
from tests.processes import free_port


@pytest.fixture
def serve(database, settings, tmp_path, monkeypatch):
    """Runs `serve` up to where it would listen, and returns the port."""
    settings.CITEWELL_HOME = tmp_path / "home"
    monkeypatch.setattr("uvicorn.run", lambda *args, **options: None)

    def start():
        run("serve", "--port", str(port := free_port()))
        return port

    return start


def test_f4_password_links_name_the_port_that_was_served_last(serve, admin, org):
    serve()
    start = f"http://127.0.0.1:{serve()}/accounts/"

    assert run("password_link", admin.email).startswith(start)
    assert start in run("create_org", f"{org.slug}-2", "--plan", "free", "--admin", admin.email)


def test_f4_password_link_prefers_site_url_and_then_the_requests_host(serve, admin, settings):
    serve()
    request = RequestFactory().get("/", HTTP_HOST="localhost:8123")
    assert password_link(admin.member.user, request).startswith("http://localhost:8123/accounts/")

    settings.SITE_URL = "https://citewell.example"
    assert password_link(admin.member.user, request).startswith("https://citewell.example/accounts/")


@pytest.fixture
def one_key_and_one_factor(org, admin):
    """The doctor reads every organization's, so those of other tests are set aside."""
    with transaction.atomic(), scopes_disabled():
        StoredKey.objects.all().delete()
        Authenticator.objects.all().delete()
        keys.store(actor=admin.member, name="brave", label="Brave", secret="a key")
        TOTP.activate(admin.member.user, "JBSWY3DPEHPK3PXP")
        yield
        transaction.set_rollback(True)


def verdict_on_secret_key():
    output = StringIO()
    with suppress(CommandError):
        call_command("doctor", stdout=output)
    [line] = [line for line in output.getvalue().splitlines() if line[6:].startswith("SECRET_KEY:")]
    return line


def test_f4_doctor_notices_a_wrong_secret_key(one_key_and_one_factor, settings):
    settings.LLM_BASE_URL = settings.LLM_MODEL = settings.BRAVE_API_KEY = ""
    assert verdict_on_secret_key().startswith("ok")

    earlier, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    assert verdict_on_secret_key().startswith("FAIL  SECRET_KEY: it cannot read 1 stored key and 1 second")

    settings.SECRET_KEY_FALLBACKS = [earlier]
    assert verdict_on_secret_key().startswith("ok")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("enterprise", "50,000 searches a month.\nIts own allowance of 8 is removed."),
        ("enterprise --allowance 9", "its own allowance, in place of the plan's 50,000."),
        ("free --allowance 9", "no Web Search.\nIts own allowance of 9 has no effect on this plan."),
    ],
)
def test_f4_set_plan_says_what_became_of_an_own_allowance(org, arguments, said):
    org.set_plan(allowance=8)

    assert said in run("set_plan", org.slug, *arguments.split())


@pytest.mark.parametrize("ending", ["", "/", "//"])
def test_f4_caddy_gets_site_url_without_a_final_slash(settings, tmp_path, ending):
    (tmp_path / "caddy").write_text('#!/bin/sh\necho "$SITE_URL" "$@"\n')
    (tmp_path / "caddy").chmod(0o755)
    deploy = settings.BASE_DIR / "deploy"
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SITE_URL": f"https://a.example{ending}"}

    called = subprocess.check_output(["sh", deploy / "caddy.sh", "run"], env=environment, text=True)

    assert called == f"https://a.example run --config {deploy}/Caddyfile\n"
