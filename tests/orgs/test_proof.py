"""An org admin sets up an account for someone else's address, and then its owner arrives."""

import re
import socket
from io import StringIO
from types import SimpleNamespace

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command

from orgs.models import User
from tests.admin_pages import delivered, link_in, new_email, post, stranger, words
from tests.people import PASSWORD, Person, eventually

OWNERS_PASSWORD = "the owner's own password"
RESET = "/accounts/password/reset/key/"


def command(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()


def works(server, token):
    return Person(server, None, token, "-").request("GET", "usage/").status_code == 200


def set_password(link):
    owner = stranger()
    return owner, post(owner, owner.get(link).url, password1=OWNERS_PASSWORD, password2=OWNERS_PASSWORD)


@pytest.fixture(params=["made now", "made by 0.1.0"])
def squatter(request, org):
    email, pages = new_email(), stranger()
    invited = post(org.admin.pages(), "/admin/invite/", emails=email, role="member")
    post(pages, link_in(invited.text, "/join/"), password=PASSWORD)
    token = re.search(r"cw_[\w-]{40,}", post(pages, "/account/tokens/", name="From the command line").text)[0]
    user = User.objects.get(email=email)
    Authenticator.objects.create(user=user, type=Authenticator.Type.TOTP, data={})
    if request.param == "made by 0.1.0":
        User.objects.filter(email=email).update(proven=None)
    return SimpleNamespace(email=email, pages=pages, token=token, user=user, slug=f"b-{org.slug}")


def create_org(squatter):
    return command(
        "create_org", squatter.slug, "--plan", "business", "--admin", squatter.email, "--name", "Beta"
    )


def test_a1_an_unproven_account_keeps_its_own_organization_and_gets_no_other(server, org, squatter):
    assert "without proving it" in create_org(squatter)

    page = words(squatter.pages.get("/account/"))
    assert f"Member in {org.row}" in page and "Beta" not in page
    assert squatter.pages.get("/admin/").status_code == 403 and works(server, squatter.token)


def test_a1_proof_drops_all_that_the_earlier_holder_had_and_keeps_the_operators(server, org, squatter):
    link = link_in(create_org(squatter), RESET)
    operators = [
        command("create_token", slug, squatter.email).split()[-1] for slug in (org.slug, squatter.slug)
    ]

    owner, page = set_password(link)

    assert "have been removed" in words(page) and "Org admin in Beta" in words(owner.get("/account/"))
    assert squatter.pages.get("/account/").status_code == 302 and not works(server, squatter.token)
    assert not Authenticator.objects.filter(user=squatter.user).exists()
    assert all(works(server, token) for token in operators)


@pytest.mark.parametrize("answer", [{"keep": ""}, {}])
def test_a1_the_owner_is_asked_before_an_earlier_membership_is_kept(org, squatter, answer):
    owner, page = set_password(link_in(command("password_link", squatter.email), RESET))
    assert "Was that you?" in words(page) and "New conversation" not in words(page)

    post(owner, "/account/keep-or-leave/", org=org.row.id, **answer)

    assert (f"Member in {org.row}" in words(owner.get("/account/"))) == bool(answer)
    assert "Was that you?" not in words(owner.get("/"))


def test_a1_another_admins_link_does_not_let_an_unproven_account_in(squatter, new_org):
    other = new_org()
    invited = post(other.admin.pages(), "/admin/invite/", emails=squatter.email, role="admin")

    assert "proven that" in words(post(squatter.pages, link_in(invited.text, "/join/")))
    assert other.row.name not in words(squatter.pages.get("/account/"))


def test_a1_a_mailed_invitation_proves_the_address(server, squatter, new_org, settings, mailoutbox):
    other, owner, settings.HAS_MAIL = new_org(), stranger(), True
    delivered(post(other.admin.pages(), "/admin/invite/", emails=squatter.email, role="admin"))

    post(owner, link_in(mailoutbox[-1].body, "/join/"), password=OWNERS_PASSWORD)

    assert f"Org admin in {other.row}" in words(owner.get("/account/"))
    assert not works(server, squatter.token)


@pytest.mark.parametrize("is_same_browser", [True, False])
def test_a1_a_sign_ups_password_survives_only_in_its_own_browser(
    server, settings, mailoutbox, is_same_browser
):
    settings.OPEN_SIGNUP, settings.ACCOUNT_EMAIL_VERIFICATION = True, "mandatory"
    email, browser = new_email(), stranger()
    post(browser, "/accounts/signup/", email=email, password1=PASSWORD)
    link = link_in(eventually(lambda: mailoutbox)[-1].body, "/accounts/confirm-email/")

    page = post(browser if is_same_browser else stranger(), link)

    assert User.objects.get(email=email).check_password(PASSWORD) == is_same_browser
    assert ('name="password1"' in page.text) != is_same_browser


def test_an_operators_account_from_0_1_0_counts_as_proven(server, member):
    User.objects.filter(email=member.email).update(proven=None)

    set_password(link_in(command("password_link", member.email), RESET))

    assert works(server, member.token)


@pytest.fixture
def mail_server(settings):
    """A port that refuses connections or, after `listen()`, accepts them and says nothing."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        settings.HAS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = port.getsockname()
        yield port


def test_a11_a_reset_looks_the_same_for_every_address_while_mail_is_down(member, mail_server):
    pages = [
        post(stranger(), "/accounts/password/reset/", email=each) for each in (member.email, new_email())
    ]

    assert pages[0].status_code == 200 and words(pages[0]) == words(pages[1])


def test_e6_inviting_does_not_wait_for_a_mail_server_that_hangs(admin, mail_server):
    mail_server.listen()

    page = post(admin.pages(), "/admin/invite/", emails=f"{new_email()} {new_email()}", role="member")

    assert words(page).count("Sending an invitation") == 2 and "/join/" not in page.text
    mail_server.close()
    assert words(delivered(page)).count("no mail went out") == 2


def test_an_admin_who_waits_for_proof_does_not_count_as_another_admin(squatter, new_org):
    other = new_org()
    command("create_token", other.slug, squatter.email, "--role", "admin")

    page = post(other.admin.pages(), f"/admin/orgs/member/{other.admin.member.id}/change/", role="member")

    assert "is the last org admin" in words(page)
