"""A watch asks again, and speaks only when something of substance has changed."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from conversations.models import Conversation, Message
from conversations.tasks import erase_expired
from research.models import Watch
from research.running import watches
from research.tasks import advance
from tests.fakes.model import call, offered, refusal, search
from tests.own_models import use
from tests.people import eventually
from tests.research.helpers import asked, in_turn, report

CHANGED = call(
    "report_changes", changed=True, summary="It went from $40 to $45 [1]. <b>https://evil.example</b>"
)


class Watched:
    def __init__(self, person, script, site, conversation=None, agent="researcher"):
        self.person, self.script, self.site = person, script, site
        self.question = f"What does Acme cost? {site.url}/prices"
        self.publish("$40")
        self.reply = person.ask(self.question, conversation, agent=agent)
        self.made = person.ok("POST", "watches/", reply=self.reply["id"], every="day")
        self.path = f"watches/{self.made['id']}/"

    def publish(self, price, day="2 March", says=None):
        url = self.site.serve("/prices", f"Updated {day} 2027.\nAcme costs {price} a month.", "text/plain")
        answer = f"Acme costs {says or price} a month [cite:1]."
        self.script.steps[self.question] = in_turn(call("web_fetch", urls=[url]), answer)

    def settled(self):
        def if_settled():
            now = self.person.ok("GET", self.path)
            return all(run["status"] != "running" for run in now["runs"]) and now

        return eventually(if_settled)

    def run(self):
        assert self.person.request("POST", f"{self.path}run/").status_code == 202
        return self.settled()["runs"][0]

    @property
    def inbox(self):
        return self.person.pages().get("/inbox/").text.partition("<main")[2]

    @property
    def page(self):
        return self.person.pages().get(f"/{self.path}").text


@pytest.fixture
def watched(member, script, site):
    return Watched(member, script, site)


@pytest.fixture
def mails(member, mailoutbox, settings):
    settings.HAS_MAIL = True
    return lambda: [mail for mail in mailoutbox if member.email in mail.to]


def compared(model):
    return json.loads(asked([body for body in model.requests if offered(body) == ["report_changes"]][-1]))


def make_due(org, ago=timedelta(minutes=1)):
    with org.scope():
        Watch.objects.update(next_run_at=timezone.now() - ago)


@pytest.mark.every_api
def test_a_changed_price_is_reported_with_a_link_and_no_content(watched, script, model, mails, site):
    watched.publish("$45")
    script.comparison = CHANGED
    run = watched.run()

    assert (run["status"], run["changed"]) == ("done", True) and len(site.requests) == 2
    [quotation] = compared(model)["quotations"]
    assert (quotation["was"], quotation["now"]) == ("Acme costs $40 a month.", "Acme costs $45 a month.")
    [mail] = eventually(mails)
    for said in (mail.subject + mail.body, watched.inbox):
        assert "A watch has found a change" in said and watched.path in said and "Acme" not in said
    assert "<del>Acme costs $40 a month.</del>" in watched.page and 'to $45 <a class="cite"' in watched.page
    assert "&lt;b&gt;https://evil.example" in watched.page and "310 searches a month" in watched.page


def test_a_changed_date_is_silent_and_the_cited_pages_are_checked(watched, member, mails):
    before = member.ok("GET", "conversations/")["results"]
    watched.publish("$40", day="9 April")

    assert watched.run()["changed"] is False
    assert "A watch" not in watched.inbox and mails() == []
    assert member.ok("GET", f"replies/{watched.reply['id']}/")["claims"][0]["now"] == "present"
    assert member.ok("GET", "conversations/")["results"] == before
    assert len(member.ok("GET", f"conversations/{before[0]['id']}/messages/")["results"]) == 1


def test_a_model_that_is_talked_into_silence_cannot_hide_a_changed_figure(watched):
    watched.publish("$45", says="$40")
    assert watched.run()["changed"] is True
    assert watched.run()["changed"] is False


@pytest.mark.parametrize(
    "text", ["Acme costs less a month than you think. Standard plan: $40 monthly.", "Please wait."]
)
def test_a_page_that_is_only_reworded_is_left_to_the_model(watched, site, text):
    site.serve("/prices", text, "text/plain")
    assert watched.run()["changed"] is False


def test_a_page_that_has_gone_is_compared_even_if_nothing_is_cited(watched, script, site, model):
    site.reset()
    script.steps[watched.question], script.comparison = "Acme seems to have closed.", CHANGED
    assert watched.run()["changed"] is True
    assert "404" in compared(model)["quotations"][0]["page_cannot_be_read"] and "404" in watched.page
    assert watched.run()["status"] == "failed"


def test_a_page_that_a_later_answer_does_not_cite_is_still_watched(watched, script):
    usual, script.comparison = script.comparison, CHANGED
    elsewhere = script.steps[watched.question] = in_turn(search("Bolt"), "Bolt costs $40 a month [cite:1].")
    watched.run()
    watched.publish("$500")
    script.steps[watched.question], script.comparison = elsewhere, usual
    assert [watched.run()["changed"] for _ in range(2)] == [True, False]


def test_a_change_is_reported_once(watched, script, model):
    watched.publish("$45")
    usual, script.comparison = script.comparison, CHANGED
    watched.run()
    script.comparison = usual

    assert watched.run()["changed"] is False
    assert "$45" in compared(model)["earlier_answer"] and compared(model)["quotations"] == []


def test_a_follow_up_is_asked_again_with_what_led_to_it_and_reads_no_kept_copy(member, script, site, model):
    first = Watched(member, script, site)
    chat = member.ok("GET", "conversations/")["results"][0]["id"]
    script.steps["And now?"] = script.steps[first.question]
    made = member.ok("POST", "watches/", reply=member.ask("And now?", chat)["id"], every="week")
    first.path = f"watches/{made['id']}/"
    first.publish("$45")
    first.run()

    messages = script.requests_for("And now?")[-1]["messages"]
    assert "What does Acme cost?" in messages[1]["content"] and "$45" in messages[-1]["content"]


def test_it_runs_once_for_a_due_time_however_late_or_often_beat_fires(org, watched):
    def beat(_):
        advance()
        connection.close()

    make_due(org, ago=timedelta(days=3))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(beat, range(8)))
    watched.settled()
    advance()

    now = watched.settled()
    assert len(now["runs"]) == 1 and now["next_run_at"] == watched.made["next_run_at"]


@pytest.mark.parametrize(
    ("every", "since", "now", "expected"),
    [
        ("day", date(2027, 3, 1), "2027-03-01 07:00", "2027-03-01 08:00"),
        ("day", date(2027, 3, 1), "2027-03-27 08:00", "2027-03-28 07:00"),  # Summer time begins.
        ("week", date(2027, 3, 1), "2027-03-01 07:00", "2027-03-08 08:00"),
        ("month", date(2027, 1, 31), "2027-01-31 12:00", "2027-02-28 08:00"),
        ("month", date(2027, 1, 31), "2027-02-28 08:00", "2027-03-31 07:00"),
    ],
)
def test_the_next_run_is_at_the_time_in_the_persons_zone(every, since, now, expected):
    watch = Watch(every=every, since=since, at=time(9), time_zone="Europe/Paris")
    with time_machine.travel(datetime.fromisoformat(now).replace(tzinfo=UTC), tick=False):
        assert watches.next_run(watch) == datetime.fromisoformat(expected).replace(tzinfo=UTC)


def test_its_schedule_can_be_changed_paused_and_resumed(watched, member):
    changed = member.ok("PATCH", watched.path, every="month", at="06:30", time_zone="Asia/Tokyo")
    assert "T21:30:00" in changed["next_run_at"] and changed["max_searches"] == 10
    assert member.ok("PATCH", watched.path, paused=True)["next_run_at"] is None
    assert member.ok("PATCH", watched.path, paused=False)["next_run_at"] == changed["next_run_at"]
    assert member.request("PATCH", watched.path, time_zone="../etc").status_code == 400


def test_three_failures_in_a_row_pause_it(watched, script):
    usual = script.steps[watched.question]
    for step in (None, None, usual, None, None):
        script.steps[watched.question] = step or (lambda body: refusal(400, "No."))
        watched.run()
    assert not watched.settled()["paused"]

    assert watched.run()["status"] == "failed"
    assert watched.settled()["paused"] and "3 runs in a row have failed" in watched.page
    assert "A watch has paused" in watched.inbox


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"enabled": False}, "Web Search is off"), ({"watches": False}, "turned watches off")],
)
def test_it_pauses_when_search_is_off(org, watched, member, model, change, reason):
    org.configure(**change)
    make_due(org)
    calls = len(model.requests)
    advance()

    assert reason in watched.settled()["notice"]["detail"] and len(model.requests) == calls
    assert reason in member.pages().get("/watches/").text
    assert member.request("PATCH", watched.path, paused=False).status_code == 403


def test_it_pauses_and_shows_nothing_once_its_owner_has_left_the_project(admin, member, script, site):
    project = admin.ok("POST", "projects/", name="Market", agents=["researcher"], members=[member.email])[
        "id"
    ]
    watched = Watched(member, script, site, member.conversation(project=project))
    script.comparison = CHANGED
    watched.run()
    admin.ok("PATCH", f"projects/{project}/", members=[admin.email])

    assert watched.run()["status"] == "failed" and "no longer has access" in watched.page
    seen = watched.page + member.pages().get("/watches/").text + str(watched.settled())
    assert "Acme" not in seen and "$45" not in seen
    assert admin.request("GET", watched.path).status_code == 404


def test_a_run_uses_its_owners_allowance_and_has_no_file_tool(org, admin, script, site, model):
    admin.ok("POST", "agents/", handle="clerk", name="Clerk", skills=["web_search", "web_fetch", "files"])
    project = admin.ok("POST", "projects/", name="Market", agents=["clerk"])["id"]
    watched = Watched(admin, script, site, admin.conversation(project=project), "clerk")
    script.steps[watched.question] = in_turn(search("Acme"), "Acme costs $40 a month [cite:1].")
    watched.run()
    assert offered(model.requests[-2]) == ["web_search", "web_fetch"] and org.used == 1

    org.set_plan(allowance=1)
    assert "used up" in watched.run()["problem"]


def test_what_cannot_be_watched_says_why(member, script):
    step = report(member, "Acme").run()["progress"][0]["reply"]
    temporary = member.ask("@researcher Acme", member.conversation(temporary=True))["id"]
    script.steps["Hello"] = "Hello."
    for reply, reason in ((step, "step"), (temporary, "kept"), (member.ask("Hello")["id"], "cites the web")):
        response = member.request("POST", "watches/", reply=reply, every="day")
        assert response.status_code == 400 and reason in response.text


def test_a_person_has_twenty_watches(watched, member):
    made = [member.request("POST", "watches/", reply=watched.reply["id"], every="week") for _ in range(20)]
    assert [each.status_code for each in made] == [201] * 19 + [400]
    assert "20 of 20" in member.pages().get("/watches/").text


def test_old_quiet_runs_go_and_deleting_it_erases_the_rest(org, watched, member, script, monkeypatch):
    monkeypatch.setattr(watches, "QUIET_RUNS_KEPT", 2)
    usual = script.comparison
    for script.comparison in (CHANGED, usual, usual, usual):
        watched.run()
    eventually(lambda: [run["changed"] for run in watched.settled()["runs"]] == [False, False, True])

    member.ok("DELETE", watched.path)
    assert "A watch" not in watched.inbox
    with org.scope():
        assert Message.objects.count() == 1


def test_retention_counts_a_run_as_a_message(org, watched):
    watched.run()
    org.row.keep_days, long_ago = 7, timezone.now() - timedelta(days=8)
    org.row.save()
    with org.scope():
        Conversation.objects.update(updated_at=long_ago)
        erase_expired()
        assert Watch.objects.exists()
        Message.objects.update(created_at=long_ago)
        erase_expired()
        assert not Watch.objects.exists()


def test_no_watch_is_made_on_a_page_before_a_change_of_model_is_confirmed(admin, member, watched, own):
    use(admin, own)
    fields = {"reply": watched.reply["id"], "every": "day"}

    response = member.pages().post("/api/v1/watches/", fields, content_type="application/json")

    assert response.status_code == 403 and "model has changed" in response.json()["detail"]
