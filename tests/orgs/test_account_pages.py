import re

import pytest
from django.template.loader import render_to_string

from tests.admin_pages import new_email, operator_pages, post, stranger, words
from tests.orgs import test_sign_in
from tests.orgs.test_sign_in import NEW_PASSWORD, is_in, reset_password, sign_in
from tests.people import PASSWORD, eventually

secret = test_sign_in.secret
SIDEBAR = 'id="sidebar"'
FOR_THE_OPERATOR = re.compile(r"[A-Z]{3,}_[A-Z]{2,}|citewell \w+_\w+")


def test_f6_password_and_two_factor_pages_stay_in_the_apps_frame(member, secret):
    client = member.pages()
    post(client, "/accounts/reauthenticate/", password=PASSWORD)
    paths = ["password/change/", "reauthenticate/", "2fa/", "2fa/reauthenticate/", "2fa/totp/deactivate/"]

    for path in [*paths, "2fa/recovery-codes/", "2fa/recovery-codes/generate/"]:
        page = client.get(f"/accounts/{path}")
        assert (page.status_code, SIDEBAR in page.text) == (200, True), path
        assert "<h1>" in page.text.partition('class="page"')[2], path


def test_f6_password_is_changed_inside_the_frame(member):
    client, new = member.pages(), {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}

    refused = post(client, "/accounts/password/change/", oldpassword="wrong", **new)
    changed = post(client, "/accounts/password/change/", oldpassword=PASSWORD, **new)

    assert SIDEBAR in refused.text and "field-error" in refused.text and 'name="shown_for"' in refused.text
    assert SIDEBAR in changed.text and "Password successfully changed" in words(changed)
    assert is_in(sign_in(member.email, NEW_PASSWORD))


@pytest.mark.parametrize("path", ["/accounts/password/change/", "/accounts/2fa/"])
def test_f6_person_without_an_organization_gets_the_plain_page(server, path):
    page = operator_pages().get(path, follow=True)

    assert (page.status_code, SIDEBAR in page.text) == (200, False)
    assert stranger().get(path).url.startswith("/accounts/login/")


@pytest.mark.parametrize(("has_mail", "cure"), [(True, "Get a new link"), (False, "ask the operator")])
def test_f6_used_password_link_says_so_and_what_to_do(member, mailoutbox, settings, has_mail, cure):
    _, link = reset_password(member.email, mailoutbox)
    settings.HAS_MAIL = has_mail
    page = words(stranger().get(link, follow=True))

    assert "It has been used, or has expired" in page and cure in page and "Token" not in page


def test_f6_expired_confirmation_link_says_so_and_what_to_do(server):
    assert "has expired. Sign in" in words(stranger().get("/accounts/confirm-email/old/"))


def test_f6_mails_speak_of_citewell_and_not_of_a_host(member, mailoutbox, settings):
    settings.OPEN_SIGNUP, settings.ACCOUNT_EMAIL_VERIFICATION = True, "mandatory"
    addresses = [member.email, new_email(), member.email]
    post(stranger(), "/accounts/password/reset/", email=member.email)
    for email in addresses[1:]:
        post(stranger(), "/accounts/signup/", email=email, password1=PASSWORD)

    eventually(lambda: len(mailoutbox) == 3)
    for email, mail in zip(addresses, mailoutbox, strict=True):
        text, links = re.subn(r"http://testserver/accounts/\S+", "", mail.body)
        assert (links, email in text, "Citewell" in text) == (1, True, True)
        assert not re.search("testserver|Hello from|Thank you", text)


def test_f5_strangers_are_shown_no_setting_or_command(server):
    pages = [stranger().get("/accounts/password/reset/"), stranger().get("/", HTTP_HOST="new.example")]

    assert [page.status_code for page in pages] == [200, 400]
    for text in [*map(words, pages), render_to_string("orgs/sign_on_failed.html")]:
        assert "operator" in text and not FOR_THE_OPERATOR.search(text)
    assert "citewell password_link" in words(operator_pages().get("/accounts/password/reset/"))
