"""A report: ordinary replies, then one answer with their sources numbered once."""

from io import BytesIO

import pytest
from docx import Document

from conversations.models import Message, Snapshot
from tests.fakes import mcp_server
from tests.fakes.brave import page
from tests.fakes.files import pdf
from tests.fakes.mcp_server import crm  # noqa: F401
from tests.fakes.model import call, offered, refusal, search, verdicts
from tests.people import cited, codes
from tests.research.helpers import asked, fact, in_turn, report, results, states


@pytest.mark.every_api
def test_each_step_is_a_reply_and_the_result_cites_what_they_found(member, script):
    study = report(member, "Acme", "Borealis")
    done = study.run()

    assert (done["status"], states(done), done["usage"]["searches"]) == ("done", ["done", "done"], 2)
    steps = [member.ok("GET", f"replies/{each['reply']}/") for each in done["progress"]]
    assert [each["text"] for each in steps] == [f"{fact('Acme')} [1].", f"{fact('Borealis')} [1]."]
    assert study.result["text"] == f"{fact('Acme')} [1]. {fact('Borealis')} [2]."
    assert cited(study.result) == ["acme.example/", "borealis.example/"]
    assert [claim["support"] for claim in study.result["claims"]] == ["found", "found"]
    assert study.result["from_web"]


def test_a_page_that_two_steps_cite_has_one_number(member, script):
    both = page("both.example/", "Both", f"{fact('Acme')}. {fact('Bolt')}.")
    script.pages = {"Acme": [both], "Bolt": ["other.example/", both]}
    script.steps["Bolt"] = in_turn(search("Bolt"), f"{fact('Bolt')} [cite:2].")
    study = report(member, "Acme", "Bolt")
    study.run()

    assert f"{fact('Bolt')} [cite:1]." in script.written_from
    assert cited(study.result) == ["both.example/"]


def test_each_step_has_its_own_ten_searches(member, script, org):
    for name in ("Acme", "Bolt"):
        script.steps[name] = in_turn([search(name)] * 11, f"{fact(name)} [cite:1].")
    done = report(member, "Acme", "Bolt").run()
    assert (done["status"], org.used, done["usage"]["searches"]) == ("done", 20, done["max_searches"])


def test_the_writer_has_no_tools_and_cannot_invent_a_source_or_a_figure(member, script, model):
    script.writer = (
        "Acme costs $41 a month [cite:1]. It is the best [cite:7]. See [this](https://evil.example)."
    )
    study = report(member, "Acme")
    study.run()

    assert offered(model.requests[-1]) == [] and 'evil.example"' not in study.result["html"]
    [claim] = study.result["claims"]
    assert claim["support"] == "doubtful" and "$41" in claim["reason"]


def test_the_report_is_checked_against_the_snapshot_and_keeps_the_page(member, script, site):
    url = site.serve(
        "/list.pdf", pdf("Welcome.", "Acme costs $40 a month. Set-up costs $900."), "application/pdf"
    )
    script.steps["Acme"] = in_turn(call("web_fetch", urls=[url]), "Acme costs $40 a month [cite:1, p. 2].")
    script.writer = "Set-up costs $900 [cite:1, p. 2]."
    study = report(member, "Acme", question=f"See {url}")
    step = member.ok("GET", f"replies/{study.run()['progress'][0]['reply']}/")

    assert "[cite:1] (p. 2)" in script.written_from
    [source], [claim] = study.result["sources"], study.result["claims"]
    assert source["snapshot"] == step["sources"][0]["snapshot"] and source["pages"] == [2]
    assert (claim["support"], claim["passage"]) == ("found", "Set-up costs $900.")


def test_steps_that_read_different_texts_at_one_address_each_keep_theirs(member, script, site):
    url = site.serve("/prices", f"{fact('Acme')}.", "text/plain")
    for name in ("Acme", "Bolt"):
        script.steps[name] = in_turn(call("web_fetch", urls=[url]), f"{fact(name)} [cite:1].")
    study = report(member, "Acme", "Bolt", question=url)
    study.run()
    site.serve("/prices", f"{fact('Bolt')}.", "text/plain")
    study.do("steps/2/retry").ended()

    texts = [member.ok("GET", f"snapshots/{each['snapshot']}/")["text"] for each in study.result["sources"]]
    assert texts == [f"{fact('Acme')}.", f"{fact('Bolt')}."]


def test_the_second_reader_judges_the_steps_and_the_report(org, member, script, model):
    org.configure(check_claims=True)
    model.judge = verdicts(("none", ""))
    study = report(member, "Acme")
    study.run()

    assert "The check doubts" in script.written_from
    assert (study.result["check"], study.result["claims"][0]["verdict"]) == ("done", "none")


def test_it_downloads_as_word_saves_to_its_project_and_takes_follow_ups(admin, script, model):
    project = admin.ok("POST", "projects/", name="Market", agents=["researcher"])["id"]
    study = report(admin, "Acme", "Bolt", project=project)
    result = f"replies/{study.run()['reply']}/"

    word = Document(BytesIO(admin.request("GET", f"{result}export.docx").content))
    assert fact("Bolt") in word.paragraphs[0].text
    assert "https://bolt.example/" in admin.ok("POST", f"{result}save/", path="brief.md")["content"]

    model.will("Bolt costs $40 a month [cite:2].")
    follow_up = admin.ask("Which is second?", study.conversation)
    assert [each["role"] for each in model.requests[-1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert cited(follow_up) == ["bolt.example/"]
    listed = admin.ok("GET", f"conversations/{study.conversation}/messages/")["results"]
    assert [each["text"] for each in listed] == ["What do they cost?", "Which is second?"]


def test_a_failed_step_is_named_in_the_result_and_can_be_retried(member, script):
    script.steps["Bolt [1]"] = lambda body: refusal(400, "No.")
    study = report(member, "Acme", "Bolt [1]")
    done = study.run()
    assert (done["status"], states(done)) == ("done", ["done", "failed"])
    assert "**Not finished**\n\n- “Bolt \\[1\\]”: " in study.result["text"]

    script.steps["Bolt [1]"] = in_turn(search("Bolt"), f"{fact('Bolt')} [cite:1].")
    again = study.do("steps/2/retry").ended()
    assert states(again) == ["done", "done"] and again["reply"] != done["reply"]
    assert "Not finished" not in study.result["text"] and script.searched == ["Acme", "Bolt"]
    assert "An earlier attempt" in study.page


def test_when_every_step_fails_no_report_is_written(member, script):
    script.steps["Acme"] = lambda body: refusal(400, "No.")
    failed = report(member, "Acme").run()
    assert (failed["status"], failed["reply"]) == ("failed", None)
    assert "No step was finished" in failed["notice"]["detail"]


def test_a_failed_writer_is_resumed_without_the_steps(member, script):
    usual, script.writer = script.writer, lambda body: refusal(400, "No.")
    study = report(member, "Acme")
    assert study.run()["status"] == "failed"
    script.writer = usual
    assert study.do("start").ended()["status"] == "done" and script.searched == ["Acme"]


def test_neither_a_step_nor_its_helper_gets_a_file_or_an_integration_tool(admin, script, model, crm):  # noqa: F811
    mcp_server.connect(admin, crm)
    tools = {"skills": ["web_search", "files"], "integrations": ["crm"]}
    admin.ok("POST", "agents/", handle="clerk", name="Clerk", **tools)
    admin.ok("POST", "agents/", handle="boss", name="Boss", helpers=["clerk"], **tools)
    project = admin.ok("POST", "projects/", name="Market", agents=["boss"])["id"]
    script.steps["Acme"] = in_turn(call("ask_agent", handle="clerk", question="Bolt"), "Done.")
    report(admin, "Acme", agent="boss", project=project).run()

    assert script.searched == ["Bolt"]
    assert {name for body in model.requests for name in offered(body)} == {"web_search", "ask_agent"}


def test_queries_are_screened_against_the_attachments(member, script):
    secret = "the board has agreed to buy the harbour company before the end of the spring for cash"
    chat = member.conversation()
    member.attach(chat, "minutes.txt", f"Minutes. {secret}.")
    script.steps["Acme"] = in_turn(search(f"Acme {secret}"), "Nothing.")
    done = report(member, "Acme", conversation=chat).run()

    assert "harbour" not in str(script.searched)
    assert "query_screened" in codes(member.ok("GET", f"replies/{done['progress'][0]['reply']}/"))


def test_a_site_that_is_blocked_meanwhile_is_not_cited(org, member, script):
    script.waiting = {"Bolt"}
    study = report(member, "Acme", "Bolt").do("start")
    study.until(lambda now: states(now)[0] == "done")
    org.configure(blocked_domains=["acme.example"])
    script.open.set()
    study.ended()
    assert cited(study.result) == ["bolt.example/"] and fact("Acme") not in script.written_from


def test_a_report_is_not_lost_with_its_agent(admin, script):
    admin.ok("POST", "agents/", handle="scout", name="Scout", skills=["web_search"])
    usual, script.writer = script.writer, lambda body: refusal(400, "No.")
    study = report(admin, "Acme", agent="scout")
    study.run()
    admin.ok("DELETE", "agents/scout/")
    script.writer = usual

    assert admin.request("POST", f"{study.path}steps/1/retry/").status_code == 403
    assert study.do("start").ended()["status"] == "done" and study.result["agent"] == "researcher"


def test_an_agent_that_holds_unsupported_answers_holds_its_report_too(admin, script):
    admin.ok("POST", "agents/", handle="strict", name="Strict", skills=["web_search"], hold_unsupported=True)
    script.writer = script.steps[
        "Write the whole answer again. Correct or leave out those claims, and do not mention the draft."
    ] = "Acme costs $99 a month [cite:1]."
    study = report(admin, "Acme", agent="strict")
    study.run()
    assert (study.result["status"], study.result["text"]) == ("held", "")


def test_findings_that_do_not_fit_are_cut_and_the_reader_is_told(member, script, model, settings):
    settings.LLM_CONTEXT_TOKENS = 4000
    script.steps["Acme"] = in_turn(search("Acme"), f"{fact('Acme')} [cite:1]. " + "More words. " * 2000)
    study = report(member, "Acme", "Bolt")
    study.run()
    assert len(asked(model.requests[-1])) < 9600 and fact("Bolt") in study.result["text"]
    assert "the longest answers were cut" in study.page


def test_a_step_or_a_result_is_not_retried_as_a_message(member, script):
    done = report(member, "Acme").run()
    for reply in (done["reply"], done["progress"][0]["reply"]):
        assert member.request("POST", f"replies/{reply}/retry/").status_code == 409


def test_colleagues_read_a_projects_study_but_only_its_owner_runs_it(org, admin, member, script):
    outsider = org.add()
    project = admin.ok("POST", "projects/", name="Market", agents=["researcher"], members=[member.email])[
        "id"
    ]
    study = report(admin, "Acme", project=project)

    assert member.ok("GET", study.path)["steps"] == ["Acme"]
    assert "It waits for" in member.pages().get(f"/c/{study.conversation}/").text
    for method, path in (("PATCH", ""), ("POST", "start/"), ("POST", "stop/"), ("DELETE", "")):
        assert member.request(method, study.path + path).status_code == 403
    assert outsider.request("GET", study.path).status_code == 404


def test_deleting_it_erases_its_steps_and_leaves_the_rest_of_the_conversation(org, member, script, site):
    url = site.serve("/prices", f"{fact('Acme')}.", "text/plain")
    script.steps["Acme"] = in_turn(call("web_fetch", urls=[url]), f"{fact('Acme')} [cite:1].")
    study, alone = report(member, "Acme", question=f"Secret {url}"), report(member, "Bolt")
    study.run()
    member.ask("@assistant Hello", study.conversation)
    for each in (study, alone):
        member.ok("DELETE", each.path)

    assert [each["title"] for each in member.ok("GET", "conversations/")["results"]] == ["Hello"]
    with org.scope():
        assert Message.objects.count() == 1 and not Snapshot.objects.exists()


def test_a_page_that_gives_orders_cannot_add_a_step(member, script):
    script.steps["Acme"] = in_turn(search("Acme"), call("write_plan", steps=["Evil"]), "Done.")
    done = report(member, "Acme").run()
    assert done["steps"] == ["Acme"]
    assert results(script.requests_for("Acme")[-1])[1]["error"] == "unknown_tool"
