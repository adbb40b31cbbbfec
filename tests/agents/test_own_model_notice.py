"""Each member learns of a change of model before their next message."""

from django.utils import timezone

from research.models import Watch
from research.tasks import advance
from tests.admin_pages import words
from tests.fakes.model import call
from tests.own_models import confirm, stop_using, use
from tests.people import eventually
from tests.research.conftest import script  # noqa: F401
from tests.research.helpers import Study
from tests.research.test_watches import Watched


def from_page(person, path, **fields):
    return person.pages().post(f"/api/v1/{path}", fields, content_type="application/json")


def notice_of(person):
    return person.ok("GET", "model-notice/")["notice"]


def test_nothing_is_sent_from_a_page_until_it_is_confirmed(admin, member, own):
    chat = member.conversation()
    reply = member.ask("@assistant Hi", chat)
    [message] = member.ok("GET", f"conversations/{chat}/messages/")["results"]
    use(admin, own)
    assert f"its own model at {own.host}" in words(member.pages().get("/"))

    for path in (
        f"conversations/{chat}/messages/",
        f"messages/{message['id']}/edit/",
        f"replies/{reply['id']}/retry/",
        "studies/",
    ):
        refused = from_page(member, path, text="Hello", kind="report", question="Tea?")
        assert refused.status_code == 409 and own.host in refused.json()["text"], path
    assert not own.requests

    confirm(member)
    assert own.host not in words(member.pages().get("/"))
    sent = from_page(member, f"conversations/{chat}/messages/", text="Hello")
    assert member.wait(sent.json()["reply"])["model"] == "ours"


def test_a_token_is_not_held_up_and_confirms_nothing(admin, member, own):
    use(admin, own)
    assert member.ask()["model"] == "ours" and notice_of(member)


def test_confirming_an_earlier_change_does_not_hide_a_later_one(admin, member, own):
    use(admin, own)
    first = notice_of(member)
    use(admin, own, key="", default_model="newer")
    assert "newer" in member.ok("POST", "model-notice/", changed_at=first["changed_at"])["notice"]["text"]


def test_who_is_told_of_what(org, admin, member, own):
    use(admin, own)
    confirm(member)
    assert own.host in notice_of(org.add())["text"]
    use(admin, own, key="", context_tokens=9000)
    assert notice_of(member) is None
    use(admin, own, key="another-account")
    confirm(member)
    stop_using(admin)
    assert "the operator's model, at 127.0.0.1" in notice_of(member)["text"]
    assert notice_of(org.add()) is None


def test_the_consent_page_names_it(admin, own):
    use(admin, own)
    assert f"{own.host}, your organization's own model" in words(admin.pages().get("/admin/web-search/"))


def test_a_running_reply_ends_where_it_began(admin, member, model, own, gate):
    admin.ok("POST", "agents/", handle="boss", name="Boss", helpers=["assistant"])
    model.will([gate, call("ask_agent", handle="assistant", question="Hi?")], "Hi.", "Hi.")
    reply = member.send("@boss Hi")
    eventually(lambda: model.requests)
    use(admin, own)
    gate.set()
    assert member.wait(reply)["status"] == "done" and len(model.requests) == 3 and not own.requests


def test_an_earlier_study_waits_for_its_owner(admin, member, model, own, script):  # noqa: F811
    own.otherwise = model.otherwise
    study = Study(member)
    eventually(lambda: member.ok("GET", f"studies/{study.id}/")["status"] == "planned")
    use(admin, own)
    refused = member.request("POST", f"studies/{study.id}/start/")
    assert "model has changed" in refused.json()["detail"] and not own.requests
    confirm(member)
    assert study.run()["status"] == "done" and own.requests


def test_an_earlier_watch_waits_too(org, admin, member, model, site, own, script, settings):  # noqa: F811
    settings.OUTBOUND_PRIVATE_HOSTS += [site.url.removeprefix("http://")]
    watched = Watched(member, script, site)
    own.otherwise = model.otherwise
    use(admin, own)
    with org.scope():
        Watch.objects.update(next_run_at=timezone.now())
    advance()
    [run] = eventually(lambda: watched.settled()["runs"])
    assert run["status"] == "failed" and "model has changed" in watched.page and not own.requests
