"""A cited page is kept as it was read, and can be read again."""

from hashlib import sha256
from io import BytesIO
from zipfile import ZipFile

import pytest

from console.export import write_archive
from conversations.models import Snapshot, SnapshotPage
from tests.conversations.test_long_documents import FEE, fetch, report
from tests.fakes.brave import page
from tests.fakes.model import search
from tests.projects.helpers import Project, with_clerk, write

DOGS = "Dogs must be kept on a lead."
RULES = f"Welcome to the harbour.\n{FEE}\n{DOGS}"
ANSWER = f"{FEE[:-1]} [cite:1]. Dogs need a lead [cite:1]."


@pytest.fixture
def url(site, monkeypatch):
    """By name, as only a name can be blocked."""

    async def resolve(host, port):
        return ["127.0.0.1"]

    monkeypatch.setattr("websearch.reading.network.resolve", resolve)
    return site.serve("/rules", RULES, "text/plain").replace("127.0.0.1", "harbour.example")


@pytest.fixture
def chat(member):
    return member.conversation()


@pytest.fixture
def reply(member, model, url, chat):
    model.will(fetch(url), ANSWER)
    return member.ask(f"@researcher {url}", chat)


def snapshot_of(person, reply):
    return person.request("GET", f"snapshots/{reply['sources'][0]['snapshot']}/")


def recheck(person, reply):
    assert person.request("POST", f"replies/{reply['id']}/recheck/").status_code == 202
    return person.checked(reply)


def stored(org):
    with org.scope():
        return Snapshot.objects.count(), SnapshotPage.objects.count()


def test_cited_page_is_kept_with_its_time_and_hash(member, reply, site, url):
    site.serve("/rules", "Gone.", "text/plain")

    kept = snapshot_of(member, reply).json()

    assert (kept["url"], kept["text"], kept["sha256"]) == (url, RULES, sha256(RULES.encode()).hexdigest())
    assert kept["read_at"] and "View as read" in member.page_of(reply)


def test_view_as_read_opens_the_page_at_the_marked_passage(member, model, site):
    url = site.serve("/a", report({41: FEE}), "text/plain")
    model.will(fetch(url, find="mooring"), f"{FEE[:-1]} [cite:1].")
    reply = member.ask(f"@researcher {url}")

    shown = member.pages().get(f"/replies/{reply['id']}/sources/1/?claim=0", follow=True).text

    assert f'<mark id="mark">{FEE}</mark>' in shown and "p. 41" in shown
    assert snapshot_of(member, reply).json()["sha256"] in shown


def test_search_results_and_pages_that_are_not_cited_are_not_kept(org, member, model, url):
    model.will(search(), fetch(url), "Tea is a drink [cite:1].")

    assert member.ask(f"@researcher {url}")["sources"][0]["snapshot"] is None and stored(org) == (0, 0)


@pytest.mark.parametrize("why", ["temporary", "keep_pages", "KEEP_QUOTATIONS"])
def test_none_is_kept_where_none_may_be_not_even_by_checking_again(org, member, model, url, settings, why):
    org.configure(keep_pages=why != "keep_pages")
    settings.KEEP_QUOTATIONS = why != "KEEP_QUOTATIONS"
    model.will(fetch(url), ANSWER)

    reply = recheck(
        member, member.ask(f"@researcher {url}", member.conversation(temporary=why == "temporary"))
    )

    assert reply["sources"][0]["snapshot"] is None and stored(org) == (0, 0)


def test_it_is_erased_with_its_conversation(org, member, reply, chat):
    member.ok("DELETE", f"conversations/{chat}/")

    assert stored(org) == (0, 0)


def test_only_the_replys_readers_open_it(org, admin, member, model, url, reply):
    project = Project(admin, member)
    model.will(fetch(url), ANSWER)
    shared = project.ask(f"@researcher {url}")

    assert [snapshot_of(person, each).status_code for person, each in ((member, shared), (admin, reply))] == [
        200,
        404,
    ]
    assert snapshot_of(org.add(), shared).status_code == 404


def test_while_its_site_is_blocked_nobody_gets_it(org, admin, model, url):
    project = Project(admin)
    model.will(fetch(url), ANSWER, fetch(url), "Done.")
    reply, archive = project.ask(f"@researcher {url}"), BytesIO()

    org.configure(blocked_domains=["harbour.example"])
    project.ask("@researcher and what else?")
    with org.scope():
        write_archive(archive)

    assert snapshot_of(admin, reply).status_code == 403 and "Welcome" not in str(model.requests[-1])
    assert admin.pages().get(f"/replies/{reply['id']}/sources/1/").status_code == 403
    assert ZipFile(archive).read("data/snapshot_pages.jsonl") == b""
    org.configure(blocked_domains=[])
    assert snapshot_of(admin, reply).status_code == 200


def test_export_has_the_pages_of_shared_conversations_only(org, admin, model, url, reply):
    model.will(fetch(url), ANSWER)
    Project(admin).ask(f"@researcher {url}")

    with org.scope():
        write_archive(archive := BytesIO())

    assert ZipFile(archive).read("data/snapshot_pages.jsonl").count(b"Welcome") == 1


def test_follow_up_reads_the_snapshot_without_a_download(org, member, model, site, url, reply, chat):
    site.serve("/rules", "Gone.", "text/plain")
    model.will(fetch(url), "It welcomes you [cite:1].")

    again = member.ask("How does it start?", chat)

    assert model.tool_results[0]["results"][0]["passages"] == [RULES] and len(site.requests) == 1
    assert again["sources"][0]["snapshot"] == reply["sources"][0]["snapshot"] and stored(org)[0] == 1
    assert "with no download" in member.page_of(again)


def test_follow_up_can_ask_for_the_page_as_it_is_now(member, model, site, url, reply, chat):
    site.serve("/rules", "It is closed.", "text/plain")
    model.will(fetch(url, fresh=True), "It is closed [cite:1].")

    again = member.ask("And today?", chat)

    assert [snapshot_of(member, each).json()["text"] for each in (reply, again)] == [RULES, "It is closed."]


def test_reading_a_snapshot_closes_the_gate_and_obeys_read_pages(org, admin, model, url):
    project = with_clerk(admin)
    admin.ok("PATCH", "agents/clerk/", skills=["web_fetch", "files"])
    model.will(fetch(url), ANSWER, fetch(url), write("a.md", "A"), "Done.", fetch(url), "Done.")
    project.ask(f"@clerk {url}")

    assert project.ask()["approvals"]
    org.configure(read_pages=False)
    project.ask()
    assert model.tool_results[0]["error"] == "search_off"


def test_checking_again_says_what_is_still_there_and_what_stands_in_its_place(org, member, site, reply):
    site.serve("/rules", RULES.replace("450", "4500").replace("Dogs must", "DOGS  must"), "text/plain")

    again = recheck(member, reply)

    assert [(c["now"], c["now_detail"]) for c in again["claims"]] == [
        ("missing", FEE.replace("450", "4500")),
        ("present", ""),
    ]
    assert again["recheck"]["status"] == "done" and org.used == 0
    assert snapshot_of(member, again).json()["text"] == RULES
    assert "2 quotations: 1 still there, 1 no longer there" in member.page_of(again)


@pytest.mark.parametrize("why", ["gone", "blocked", "agent"])
def test_page_that_cannot_or_may_not_be_read_is_unreachable(org, admin, model, site, url, why):
    admin.ok("POST", "agents/", handle="own", name="Own", skills=["web_fetch"])
    model.will(fetch(url), ANSWER)
    reply = admin.ask(f"@own {url}")
    site.reset()
    org.configure(blocked_domains=["harbour.example"] if why == "blocked" else [])
    admin.ok("PATCH", "agents/own/", only_domains=["a.example"] if why == "agent" else [])

    assert {claim["now"] for claim in recheck(admin, reply)["claims"]} == {"unreachable"}
    assert len(site.requests) == (why == "gone")


def test_search_result_gets_its_first_snapshot_when_checked_again(member, model, brave, url):
    brave.will([page(url, text=f"{FEE[:-1]} … {DOGS}")])
    model.will(search(), ANSWER)

    again = recheck(member, member.ask())

    assert {claim["now"] for claim in again["claims"]} == {"present"}
    assert "as read later" in member.pages().get(f"/replies/{again['id']}/print/").text
    assert snapshot_of(member, again).json()["text"] == RULES


def test_checking_again_waits_for_the_second_reader_and_keeps_both_results(org, member, model, url, gate):
    org.configure(check_claims=True)
    model.will(fetch(url), ANSWER)
    model.judgements = [lambda shown: [gate, model.judge(shown)]]
    reply = member.ask(f"@researcher {url}")

    assert member.ok("POST", f"replies/{reply['id']}/recheck/")["recheck"]["status"] == "pending"
    gate.set()

    assert {(claim["verdict"], claim["now"]) for claim in member.checked(reply)["claims"]} == {
        ("full", "present")
    }


def test_checking_again_is_refused_while_pages_may_not_be_read(org, member, reply):
    org.configure(read_pages=False)

    refused = member.request("POST", f"replies/{reply['id']}/recheck/")

    assert (refused.status_code, refused.json()["code"]) == (403, "search_off")


def test_held_replys_page_is_closed_and_goes_when_it_is_discarded(org, admin, model, url):
    admin.ok("POST", "agents/", handle="careful", name="C", skills=["web_fetch"], hold_unsupported=True)
    model.will(fetch(url), "It is 999 euros [cite:1].", "It is 999 euros [cite:1].")
    reply = admin.ask(f"@careful {url}")
    with org.scope():
        kept = Snapshot.objects.get().id

    assert admin.request("GET", f"snapshots/{kept}/").status_code == 404
    admin.ok("POST", f"replies/{reply['id']}/discard/")
    assert stored(org) == (0, 0)
