"""A study outlasts the tab, a stop, a crash and the allowance, and takes turns with others."""

from datetime import timedelta

from django.utils import timezone

from conversations.engine.runner import runner
from conversations.models import Conversation, Message, Reply
from core import erasing
from research.models import Step
from research.models import Study as StoredStudy
from research.running import steps
from research.running.steps import begin_next
from research.tasks import advance
from tests.fakes.brave import error
from tests.fakes.model import search
from tests.people import eventually
from tests.research.helpers import Study, fact, in_turn, report, states, table

NAMES = [f"Firm{letter}" for letter in "ABCDEFGHIJKL"]


def inbox(person):
    return person.pages().get("/inbox/").text


def test_steps_run_a_few_at_a_time_and_the_inbox_says_when_it_is_done(member, script):
    script.waiting = set(NAMES)
    study = report(member, *NAMES).do("start")
    eventually(lambda: len(script.searched) == 6)
    assert states(study.get()) == ["running"] * 6 + ["waiting"] * 6
    assert "Your report" not in inbox(member)

    script.open.set()
    assert study.ended()["status"] == "done" and script.searched == NAMES
    assert 'id="inbox-count" >1<' in member.pages().get("/").text
    assert (
        "Your report is ready" in inbox(member) and "What do they" not in inbox(member).partition("<main")[2]
    )
    assert member.pages().get(f"/studies/{study.id}/").url.startswith(f"/c/{study.conversation}/#m-")


def test_starting_twice_runs_it_once(member, script):
    script.waiting = {"Acme"}
    study = report(member, "Acme").do("start").do("start")
    advance()
    script.open.set()
    study.ended()
    assert script.searched == ["Acme"]
    assert member.request("POST", f"{study.path}start/").status_code == 409


def test_stop_keeps_what_is_finished_and_resuming_does_only_the_rest(member, script):
    script.waiting = {"Bolt"}
    study = table(member, "Acme", "Bolt").do("start")
    study.until(lambda now: now["cells"] and len(script.searched) == 2)
    stopped = study.do("stop").get()
    assert (stopped["status"], states(stopped), len(stopped["cells"])) == ("stopped", ["done", "stopped"], 1)
    assert member.wait(stopped["progress"][1]["reply"])["status"] == "stopped"

    script.open.set()
    assert study.do("start").ended()["status"] == "done"
    assert script.searched == ["Acme", "Bolt", "Bolt"]


def test_running_one_row_of_a_stopped_table_again_leaves_it_stopped(member, script):
    script.waiting = {"Bolt"}
    study = table(member, "Acme", "Bolt").do("start")
    study.until(lambda now: now["cells"])
    assert study.do("stop").do("steps/1/retry").ended()["status"] == "stopped"

    script.waiting.add("Acme")
    assert states(study.do("steps/1/retry").do("stop").get()) == ["done", "stopped"]


def test_a_stopped_report_can_be_written_from_what_there_is(org, member, script):
    script.waiting = {"Bolt"}
    study = report(member, "Acme", "Bolt").do("start")
    study.until(lambda now: states(now)[0] == "done")
    study.do("stop")
    org.configure(enabled=False)

    assert study.do("finish").ended()["status"] == "done"
    assert fact("Acme") in study.result["text"] and "- “Bolt”: It was stopped." in study.result["text"]


def test_when_the_allowance_runs_out_it_stops_says_so_and_resumes(org, member, script):
    org.set_plan(allowance=8)
    study = report(member, *NAMES)
    stopped = study.run()
    assert (stopped["status"], stopped["notice"]["code"], stopped["reply"]) == (
        "stopped",
        "monthly_limit",
        None,
    )
    assert states(stopped).count("done") == org.used == 8
    assert "has stopped" in inbox(member) and "web searches" in study.page

    org.set_plan(allowance=100)
    assert study.do("start").ended()["status"] == "done"
    assert script.searched == NAMES and org.used == 12


def test_a_step_whose_searches_all_failed_is_failed_and_the_others_go_on(member, script):
    script.pages["Bolt"] = error(500, "INTERNAL")
    script.steps["Bolt"] = in_turn(search("Bolt"), "I could not search.")
    done = report(member, "Acme", "Bolt").run()
    assert (done["status"], states(done)) == ("done", ["done", "failed"])
    assert "search failed" in done["progress"][1]["problem"]


def test_it_stops_when_its_owner_leaves_the_project(org, admin, member, script):
    project = admin.ok("POST", "projects/", name="Market", agents=["researcher"], members=[member.email])[
        "id"
    ]
    script.waiting = set(NAMES)
    study = report(member, *NAMES, project=project).do("start")
    eventually(lambda: len(script.searched) == 6)
    admin.ok("PATCH", f"projects/{project}/", members=[admin.email])

    study.person = admin
    assert "no longer has access" in study.ended()["notice"]["detail"] and len(script.searched) == 6


def abandon(org, study, searches=0):
    """Leaves its first step as a process that died would."""
    with org.scope():
        stored = StoredStudy.objects.get(id=study.id)
        message = Message.objects.create(
            org=org.row, conversation=stored.conversation, kind="step", text="Acme"
        )
        activity = [
            {"id": n, "tool": "web_search", "status": "succeeded", "label": ""} for n in range(searches)
        ]
        over = timezone.now() - timedelta(seconds=1)
        reply = Reply.objects.create(org=org.row, message=message, activity=activity, lease_until=over)
        stored.steps.filter(role="item", number=1).update(
            status="running", message=message, reply=reply, answer=None
        )
        StoredStudy.objects.filter(id=study.id).update(status="running")


def test_a_step_whose_process_died_runs_again_with_the_searches_that_it_has_left(org, member, script):
    study = report(member, "Acme", "Bolt")
    study.run()
    script.steps["Acme"] = in_turn([search("Acme")] * 10, f"{fact('Acme')} [cite:1].")
    abandon(org, study, searches=7)
    advance()

    assert states(study.ended()) == ["done", "done"]
    assert script.searched == ["Acme"] * 4 + ["Bolt"]


def test_a_step_that_keeps_killing_its_process_is_given_up(org, member, script):
    study = report(member, "Acme", "Bolt")
    study.run()
    with org.scope():
        Step.objects.update(interruptions=steps.MAX_INTERRUPTIONS)
    abandon(org, study)
    advance()
    assert states(study.ended()) == ["failed", "done"]


def test_deleting_the_conversation_ends_its_study(member, script):
    script.waiting = set(NAMES)
    study = report(member, *NAMES).do("start")
    eventually(lambda: len(script.searched) == 6)
    member.ok("DELETE", f"conversations/{study.conversation}/")

    eventually(lambda: not runner.jobs)
    assert member.request("GET", study.path).status_code == 404 and len(script.searched) == 6


def test_organizations_take_turns(new_org, org, member, script, settings):
    settings.MAX_RUNNING_STEPS = 1
    other = new_org()
    other.configure(enabled=True, check_claims=False)
    script.waiting = {"FirmA"}
    many = [report(member, *NAMES[:3]).do("start"), report(member, *NAMES[3:6]).do("start")]
    eventually(lambda: script.searched)
    late = report(other.admin, "Other1", "Other2").do("start")
    script.open.set()

    assert {each.ended()["status"] for each in (late, *many)} == {"done"}
    assert [request["q"][0] for request in script.brave.requests][:4] == ["F", "O", "F", "O"]


def test_steps_take_none_of_the_room_for_chat_and_a_plan_does_not_wait_behind_them(member, script, settings):
    settings.MAX_RUNNING_REPLIES = 1
    script.waiting = set(NAMES)
    for _ in range(3):
        report(member, *NAMES).do("start")
    eventually(lambda: len(script.searched) == 12)

    assert member.ask("@researcher Acme")["status"] == "done"
    assert Study(member).ended()["status"] == "planned" and len(script.searched) == 13


def test_a_longer_table_costs_its_page_no_more_queries(member, script, django_assert_max_num_queries):
    study, client = table(member, *NAMES), member.pages()
    study.run()
    client.get(f"/studies/{study.id}/card/")
    with django_assert_max_num_queries(7):
        assert client.get(f"/studies/{study.id}/card/").text.count('class="cell"') == 12


def test_with_no_model_the_offline_index_is_quoted(org, member, script, settings):
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""
    org.configure(provider="offline", enabled=True)
    brief = Study(member, question="What is a task queue? What is ASGI?")
    assert states(brief.run()) == ["done", "done"]
    assert (
        brief.result["text"].startswith("No model is set, so this report quotes")
        and "## What is ASGI?" in brief.result["text"]
    )
    assert {claim["support"] for claim in brief.result["claims"]} == {"found"}

    grid = Study(member, "table", "Compare gzip, bz2 and lzma: compression, files")
    done = grid.run()
    assert (done["rows"], done["columns"]) == (["gzip", "bz2", "lzma"], ["compression", "files"])
    assert [each["support"] for each in done["cells"]] == ["found"] * 6 and "each cell quotes" in grid.page


def test_no_step_begins_between_the_batches_of_an_erasure(org, member, script, monkeypatch):
    script.waiting = set(NAMES)
    study = report(member, *NAMES).do("start")
    eventually(lambda: len(script.searched) == 6)
    begun = []
    monkeypatch.setattr(erasing, "let_others_write", lambda: begun.append(begin_next(study.id, None)))

    with org.scope():
        erasing.erase(Conversation.objects.filter(id=study.conversation))

    script.open.set()
    eventually(lambda: not runner.jobs)
    assert begun and not any(begun)
