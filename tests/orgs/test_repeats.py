"""A double click, a reload, and a request that is sent again because its response was lost."""

import re

import httpx

from orgs.models import Receipt
from tests.admin_pages import link_in, new_email, remove, words
from tests.forms import Tab, browser_of
from tests.people import PASSWORD, http
from tests.projects.helpers import at_once


def test_c2_a_double_click_makes_one_project(member):
    form = Tab(browser_of(member), "/projects/").form("name")

    first, second = at_once(lambda: form.send(name="Tea"), lambda: form.send(name="Tea"))

    assert first.headers["Location"] == second.headers["Location"]
    assert len(member.ok("GET", "projects/")["results"]) == 1


def test_the_same_values_from_a_new_page_are_a_new_request(member):
    browser = browser_of(member)
    for _ in range(2):
        Tab(browser, "/projects/").form("name").send(name="Tea")

    assert len(member.ok("GET", "projects/")["results"]) == 2


def test_c2_a_second_click_on_join_ends_signed_in_whichever_cookies_arrived(server, admin):
    invited = Tab(browser_of(admin), "/admin/invite/").form("emails").submit(emails=new_email())
    browser, other = (httpx.Client(base_url=server, trust_env=False) for _ in range(2))
    form = Tab(browser, link_in(invited.text, "/join/")).form("password")
    before = dict(browser.cookies)
    form.send(password=PASSWORD)

    assert "New conversation" in words(form.submit(password=PASSWORD))
    browser.cookies = before
    assert "New conversation" in words(form.submit(password=PASSWORD))
    assert not other.post(form.action, data=form.values | {"password": PASSWORD}).cookies


def test_c2_a_token_and_invitation_links_survive_a_reload_in_that_session_only(admin):
    browser = browser_of(admin)
    for path, fields, secret in (
        ("/account/tokens/", {"name": "Script"}, r"cw_[\w-]{40,}"),
        ("/admin/invite/", {"emails": new_email()}, r"/join/[\w-]+/"),
    ):
        result = Tab(browser, path).form(*fields).submit(**fields)
        [shown] = set(re.findall(secret, result.text))

        assert result.request.method == "GET" and shown in browser.get(result.url).text
        assert shown not in browser_of(admin).get(result.url).text + browser.get(path).text
        assert shown not in str(list(Receipt.objects.values()))


def test_c2_a_message_that_is_sent_again_with_its_key_is_stored_once(member, admin):
    path = f"conversations/{member.conversation()}/messages/"

    def send(person, key):
        headers = person.headers | {"Idempotency-Key": key}
        return http.post(
            f"{person.server}/api/v1/{path}", json={"text": "Hi", "agent": None}, headers=headers
        )

    first, again, another = (send(member, key) for key in "aab")

    assert (again.status_code, again.json()) == (202, first.json()) and another.json() != first.json()
    assert len(member.ok("GET", path)["results"]) == 2
    assert send(admin, "a").status_code == 404


def test_a9_a_token_is_for_the_organization_that_its_page_names(org, member, new_org):
    other = new_org()
    member.member = other.add("admin", member.email).member
    browser = browser_of(member)
    form = Tab(browser, "/account/tokens/").form("name")
    Tab(browser, "/").form("org").submit(org=str(other.row.id))

    token = re.search(r"cw_[\w-]{40,}", form.submit(name="Script").text)[0]

    member.headers = {"Authorization": f"Bearer {token}"}
    assert member.ok("GET", "web-search/")["enabled"] is True


def test_a_key_replays_no_search_no_other_file_and_nothing_to_a_revoked_token(org, agent, brave):
    def send(path, **body):
        headers = agent.author.headers | {"Idempotency-Key": "same"}
        return http.post(f"{org.server}/api/v1/{path}", headers=headers, **body)

    for text in (b"Tea", b"Tea", b"Ale"):
        assert send("agents/support/knowledge/", files={"file": ("a.txt", text)}).status_code == 201
        send("search/", json={"query": "tea"})
    assert (
        len(agent.author.ok("GET", "agents/support/knowledge/")["results"]) == 2 and len(brave.requests) == 3
    )

    send("projects/", json={"name": "Tea"})
    remove(org.admin.pages(), "/admin/orgs/member/", [agent.author.member])
    assert send("projects/", json={"name": "Tea"}).status_code == 401
