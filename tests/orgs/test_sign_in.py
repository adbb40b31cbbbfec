import base64
import time

import pytest
from allauth.mfa.models import Authenticator
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from orgs.models import User
from tests.admin_pages import link_in, logged, new_email, operator_pages, post, stranger, words
from tests.people import PASSWORD, eventually

NEW_PASSWORD = "a different long password"


def sign_in(email, password=PASSWORD):
    client = stranger()
    client.page = post(client, "/accounts/login/", login=email, password=password)
    return client


def is_in(client):
    return client.get("/account/").status_code == 200


def code(secret, later=0):
    app = TOTP(base64.b32decode(secret), 6, SHA1(), 30)
    return app.generate(time.time() + later).decode()


@pytest.fixture
def secret(member):
    """The member has set up an authenticator app."""
    client = sign_in(member.email)
    confirm_password = client.get("/accounts/2fa/totp/activate/").url
    secret = post(client, confirm_password, password=PASSWORD).context["form"].secret
    post(client, "/accounts/2fa/totp/activate/", code=code(secret))
    return secret


def test_the_address_signs_in_whatever_its_case(member):
    assert is_in(sign_in(member.email.upper()))


def test_five_wrong_passwords_close_the_account_for_a_while_from_every_address(member, admin):
    for _ in range(5):
        sign_in(member.email, "wrong")
    client = sign_in(member.email)
    assert "Too many failed login attempts" in words(client.page)
    assert not is_in(client)
    assert is_in(sign_in(admin.email))


def test_the_admin_has_no_sign_in_of_its_own(admin):
    client = stranger()
    page = post(client, "/admin/login/", username=admin.email, password=PASSWORD)
    assert page.request["PATH_INFO"] == "/accounts/login/"
    assert not is_in(client)


def test_with_an_authenticator_the_password_is_not_enough(member, secret):
    client = sign_in(member.email)
    post(client, "/accounts/2fa/authenticate/", code=code(secret, later=300))
    assert not is_in(client)
    post(client, "/accounts/2fa/authenticate/", code=code(secret, later=30))
    assert is_in(client)


def test_a_code_works_once(member, secret):
    clients, used = [sign_in(member.email), sign_in(member.email)], code(secret, later=30)
    for client in clients:
        post(client, "/accounts/2fa/authenticate/", code=used)
    assert [is_in(client) for client in clients] == [True, False]


def test_the_authenticators_secret_is_stored_encrypted(member, secret):
    assert secret not in str(Authenticator.objects.get(user=member.member.user, type="totp").data)


def test_the_operator_removes_a_lost_second_factor_and_the_log_says_so(org, member, secret):
    chosen = {"action": "remove_second_factor", "_selected_action": member.member.user_id}
    post(operator_pages(), "/admin/orgs/user/", **chosen)
    assert is_in(sign_in(member.email))
    assert [event.target for event in logged(org, "account.second_factor_removed")] == [member.email]


def reset_password(email, mailoutbox):
    client = stranger()
    post(client, "/accounts/password/reset/", email=email)
    link = link_in(eventually(lambda: mailoutbox)[-1].body, "/accounts/password/reset/key/")
    post(client, client.get(link).url, password1=NEW_PASSWORD, password2=NEW_PASSWORD)
    return client, link


def test_a_reset_link_works_once_and_ends_other_sessions(member, mailoutbox):
    elsewhere = sign_in(member.email)
    _, link = reset_password(member.email, mailoutbox)
    assert is_in(sign_in(member.email, NEW_PASSWORD))
    assert not is_in(elsewhere)
    assert stranger().get(link, follow=True).context["token_fail"]


def test_a_reset_does_not_skip_the_second_factor(member, secret, mailoutbox):
    client, _ = reset_password(member.email, mailoutbox)
    assert not is_in(client)


def test_a_reset_does_not_tell_who_has_an_account(member, mailoutbox):
    pages = [post(stranger(), "/accounts/password/reset/", email=e) for e in (member.email, new_email())]
    assert words(pages[0]) == words(pages[1])
    assert [mail.to for mail in eventually(lambda: mailoutbox)] == [[member.email]]


def test_without_mail_the_reset_page_says_whom_to_ask(server):
    assert "Ask its operator" in words(stranger().get("/accounts/password/reset/"))


def test_sign_up_is_closed_at_first(member):
    email = new_email()
    assert "closed" in words(post(stranger(), "/accounts/signup/", email=email, password1=PASSWORD))
    assert not User.objects.filter(email=email).exists()
    assert post(member.pages(), "/account/new-organization/", name="Mine").status_code == 403


def test_open_sign_up_leads_to_ones_own_organization_on_the_free_plan(server, settings):
    settings.OPEN_SIGNUP, client = True, stranger()
    page = post(client, "/accounts/signup/", email=new_email(), password1=PASSWORD)
    assert "Start an organization" in words(page)
    assert "The Free plan does not include it" in words(post(client, "/account/new-organization/", name="茶"))


def test_nobody_gives_themselves_another_address(member):
    email = new_email()
    post(member.pages(), "/accounts/email/", email=email, action_add="")
    assert not User.objects.filter(emailaddress__email=email).exists()
