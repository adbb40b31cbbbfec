import pytest
from django.apps import apps
from django.test import Client
from django_scopes import ScopeError

from orgs.models import Member, OrgOwned
from tests.people import cited, http


@pytest.mark.parametrize("who", ["another organization", "own admin", "same person elsewhere"])
def test_conversation_is_a_404_to_all_but_its_owner(org, new_org, member, who):
    conversation = member.conversation()
    sent = member.ok("POST", f"conversations/{conversation}/messages/", text="@researcher tea?")
    reply = member.wait(sent["reply"])["id"]
    email = member.email if who == "same person elsewhere" else None
    other = org.admin if who == "own admin" else new_org().add("admin", email)
    requests = [
        *((method, f"conversations/{conversation}/") for method in ("GET", "PATCH", "DELETE")),
        *((method, f"conversations/{conversation}/messages/") for method in ("GET", "POST")),
        *(("GET", f"replies/{reply}/{rest}") for rest in ("", "events/")),
        *(("POST", f"replies/{reply}/{rest}") for rest in ("stop/", "retry/")),
    ]

    assert {other.request(*each, text="Hi", title="Mine").status_code for each in requests} == {404}
    assert other.ok("GET", "conversations/")["results"] == []
    if not email:
        pages = other.pages()
        assert {
            pages.get(path).status_code for path in (f"/c/{conversation}/", f"/messages/{sent['id']}/")
        } == {404}
        assert conversation not in pages.get("/c/?q=tea").text


def test_agents_rules_and_usage_belong_to_one_organization(org, new_org):
    other = new_org()
    other.configure(enabled=True, blocked_domains=["a.example"])
    other.admin.ok("POST", "agents/", handle="theirs", name="Theirs")

    assert {org.admin.request(each, "agents/theirs/").status_code for each in ("GET", "PATCH", "DELETE")} == {
        404
    }
    assert cited(org.admin.ask("@theirs @researcher tea?")) == ["a.example/tea"]
    assert (org.used, other.used) == (1, 0)


@pytest.mark.parametrize("model", [each for each in apps.get_models() if issubclass(each, OrgOwned)])
def test_tenants_rows_cannot_be_read_outside_a_scope(database, model):
    with pytest.raises(ScopeError):
        list(model.objects.all())


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}])
def test_missing_or_wrong_token_is_401(server, headers):
    paths = ["conversations/", "agents/", "usage/", "web-search/", "search/"]

    assert {http.get(f"{server}/api/v1/{path}", headers=headers).status_code for path in paths} == {401}


def test_token_of_a_removed_member_is_401(org, member):
    with org.scope():
        Member.objects.filter(id=member.member.id).update(is_active=False)

    assert member.request("GET", "usage/").status_code == 401


def test_pages_ask_a_stranger_to_sign_in(server):
    assert http.get(server).headers["Location"].startswith("/accounts/login/")


def test_signed_in_write_needs_the_csrf_token(member):
    client = Client(enforce_csrf_checks=True)
    client.force_login(member.member.user)

    assert client.post("/api/v1/conversations/", {}, content_type="application/json").status_code == 403


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b"\xff",
        b"[" * 100_000,
        b'{"query": " "}',
        b'{"query": "\\ud800"}',
        b'{"query": "\\u0001"}',
    ],
    ids=lambda body: ascii(body[:20]),
)
def test_bad_body_is_a_400_in_json(member, body):
    headers = member.headers | {"Content-Type": "application/json"}

    response = http.post(f"{member.server}/api/v1/search/", content=body, headers=headers)

    assert response.status_code == 400 and response.json()
