import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from orgs.models import Invitation, Member, Token, User
from tests.admin_pages import delivered, link_in, logged, new_email, post, remove, stranger, words
from tests.people import PASSWORD, Person
from tests.projects.helpers import Project

PEOPLE = "/admin/orgs/member/"


def invite(admin, emails, role="member"):
    return post(admin.pages(), "/admin/invite/", emails=emails, role=role)


def invitation_link(admin, email, role="member"):
    return link_in(invite(admin, email, role).text, "/join/")


def roles(org):
    with org.scope():
        return dict(Member.objects.filter(is_active=True).values_list("user__email", "role"))


def set_role(admin, person, role, **more):
    return post(admin.pages(), f"{PEOPLE}{person.member.id}/change/", role=role, **more)


def test_without_mail_an_invitation_is_a_link_that_works_once(org, admin, mailoutbox):
    email = new_email()
    link = invitation_link(admin, email.upper(), "author")
    assert email in words(post(stranger(), link, password=PASSWORD))
    assert roles(org)[email] == "author"
    assert stranger().get(link).status_code == 404
    assert not mailoutbox


def test_with_mail_the_link_goes_only_to_the_invited(org, admin, settings, mailoutbox):
    settings.HAS_MAIL, email = True, new_email()
    assert "/join/" not in delivered(invite(admin, f'"Doe, Jo" <{email}>')).text
    assert [mail.to for mail in mailoutbox] == [[email]]
    post(stranger(), link_in(mailoutbox[0].body, "/join/"), password=PASSWORD)
    assert email in roles(org)


def test_when_the_mail_server_is_down_the_admin_gets_the_link(admin, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.HAS_MAIL, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = deaf.getsockname()
        assert "no mail went out" in words(delivered(invite(admin, new_email())))


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ("a@acme.example, nobody", "Not an e-mail address: nobody"),
        (" , ;", "There is no e-mail address"),
        (" ".join(f"p{n}@acme.example" for n in range(51)), "That is 51 addresses"),
    ],
    ids=["mistyped", "empty", "too many"],
)
def test_a_bad_list_of_addresses_invites_nobody(org, admin, typed, error):
    assert error in words(invite(admin, typed))
    assert not logged(org, "member.invited")


def test_a_member_is_not_invited_again(admin, member):
    assert "already a member" in words(invite(admin, member.email))


def test_joining_needs_a_good_password(org, admin):
    email = new_email()
    assert "too short" in words(post(stranger(), invitation_link(admin, email), password="short"))
    assert email not in roles(org)


def test_an_expired_or_withdrawn_link_does_not_work(org, admin):
    expired, withdrawn = invitation_link(admin, "old@acme.example"), invitation_link(admin, new_email())
    with org.scope():
        Invitation.objects.filter(email="old@acme.example").update(expires_at=timezone.now() - timedelta(1))
        rows = list(Invitation.objects.exclude(email="old@acme.example"))
    remove(admin.pages(), "/admin/orgs/invitation/", rows)
    assert [stranger().get(link).status_code for link in (expired, withdrawn)] == [404, 404]


def test_the_holder_of_a_link_cannot_open_an_account_that_exists(org, admin, new_org):
    other = new_org().admin
    page = post(stranger(), invitation_link(admin, other.email), password="another long password")
    assert "Sign in with it to accept" in words(page)
    assert other.email not in roles(org)
    assert User.objects.get(email=other.email).check_password(PASSWORD)


def test_a_person_in_two_organizations_switches_and_has_a_role_in_each(org, admin, new_org):
    home = new_org()
    pages = home.admin.pages()
    post(pages, invitation_link(admin, home.admin.email))
    assert f"Member in {org.row}" in words(pages.get("/account/"))
    assert pages.get("/admin/").status_code == 403
    post(pages, "/account/switch/", org=home.row.id)
    assert home.row.name in words(pages.get("/admin/"))


def test_a_role_applies_at_once(admin, member):
    set_role(admin, member, "admin")
    assert member.request("PATCH", "web-search/", read_pages=False).status_code == 200


def test_an_admin_cannot_change_a_persons_address_or_password(admin, member):
    set_role(admin, member, "author", email=new_email(), password="taken over", user=admin.member.user_id)
    assert User.objects.get(email=member.email).check_password(PASSWORD)
    assert admin.pages().get(f"/admin/orgs/user/{member.member.user_id}/change/").status_code == 403


def test_removal_ends_pages_and_tokens_at_once_and_for_good(org, admin, member):
    pages = member.pages()
    remove(admin.pages(), PEOPLE, [member.member])
    assert pages.get("/").status_code == pages.get("/account/tokens/").status_code == 403
    assert member.request("GET", "usage/").status_code == 401
    org.add(email=member.email)
    assert member.request("GET", "usage/").status_code == 401


@pytest.mark.parametrize("how", ["demoted", "removed"])
def test_a_former_admins_invitations_stop_working(org, admin, how):
    former = org.add("admin")
    link = invitation_link(former, new_email(), "admin")
    set_role(admin, former, "member") if how == "demoted" else remove(admin.pages(), PEOPLE, [former.member])
    assert stranger().get(link).status_code == 404


def test_the_last_admin_cannot_be_demoted_or_removed(org, admin):
    assert "is the last org admin" in words(set_role(admin, admin, "member"))
    assert "is the last org admin" in words(post(admin.pages(), f"{PEOPLE}{admin.member.id}/delete/", post=1))
    assert roles(org) == {admin.email: "admin"}


def test_removing_every_admin_at_once_removes_nobody(org, admin, member):
    everyone = [person.member for person in (admin, member, org.add("admin"))]
    assert "is the last org admin" in words(remove(admin.pages(), PEOPLE, everyone))
    assert len(roles(org)) == 3


def test_an_admin_who_steps_down_lands_in_their_conversations(org, admin):
    org.add("admin")
    page = set_role(admin, admin, "member")
    assert (page.status_code, page.request["PATH_INFO"]) == (200, "/")


def test_a_token_is_shown_once_stored_hashed_and_revoked_by_its_owner(org, member):
    pages = member.pages()
    secret = post(pages, "/account/tokens/", name="script").context["secret"]
    program = Person(org.server, member.member, secret)
    assert program.request("GET", "usage/").status_code == 200
    assert secret not in pages.get("/account/tokens/").text
    with org.scope():
        stored = Token.objects.values().get(name="script")
    assert secret not in str(stored)
    post(pages, f"/account/tokens/{stored['id']}/revoke/")
    assert program.request("GET", "usage/").status_code == 401


def test_a5_someone_who_is_invited_again_is_in_none_of_their_old_projects(admin, member):
    Project(admin, member)
    remove(admin.pages(), PEOPLE, [member.member])
    pages = member.pages()

    post(pages, invitation_link(admin, member.email))

    assert "No projects yet" in words(pages.get("/projects/"))


def test_f5_demoting_an_admin_says_which_invitations_go(org, admin):
    other, email = org.add("admin"), new_email()
    invite(other, email)

    assert f"invitations were withdrawn: {email}" in words(set_role(admin, other, "member"))
    assert [event.target for event in logged(org, "member.invitation_withdrawn")] == [email]
