"""Nothing is searched before a person has seen the plan and started it."""

import pytest

from tests.fakes.model import call, offered, refusal
from tests.research.helpers import Study, asked, in_turn, report, results, table


@pytest.mark.every_api
def test_the_model_drafts_a_plan_and_nothing_is_searched(member, script, model, org):
    study = Study(member)
    assert study.made["status"] == "planning"

    planned = study.ended()
    assert (planned["status"], planned["steps"], planned["max_searches"]) == ("planned", ["Acme", "Bolt"], 20)
    assert [offered(body) for body in model.requests] == [["write_plan"]]
    assert script.searched == [] and org.used == 0 and planned["usage"]["tokens"] > 0


def test_only_the_missing_list_is_drafted(member, script):
    planned = Study(member, "table", rows=["Mine"]).ended()
    assert (planned["rows"], planned["columns"], planned["steps"]) == (["Mine"], ["Price"], [])


def test_the_planner_gets_the_attachments_and_no_earlier_reply(member, script, model):
    chat = member.conversation()
    member.ask("@researcher Acme", chat)
    member.attach(chat, "brief.txt", "We buy for the Lisbon office.")
    Study(member, conversation=chat).ended()

    sent = str(model.requests[-1]["messages"])
    assert "Lisbon office" in sent and "acme.example" not in sent
    assert offered(model.requests[-1]) == ["write_plan", "read_attachment"]


@pytest.mark.parametrize(
    "written", ['Here: {"steps": ["One", "Two"]}', "1. One\n2) Two", "- One\n- Two\n- one"]
)
def test_a_plan_written_as_text_is_taken(member, script, written):
    script.plan = written
    assert Study(member).ended()["steps"] == ["One", "Two"]


def test_a_drafted_plan_is_cut_to_the_organizations_limit(org, member, script):
    org.configure(max_steps=3)
    script.plan = call("write_plan", steps=[f"Step {n}" for n in range(30)])
    assert len(Study(member).ended()["steps"]) == 3


def test_a_failed_draft_can_be_tried_again_or_written_by_hand(member, script):
    usual, script.plan = script.plan, lambda body: refusal(400, "No.")
    first, second = Study(member), Study(member)
    assert (first.ended()["status"], second.ended()["notice"]["code"]) == ("failed", "model_error")

    script.plan = usual
    assert first.do("start").ended()["status"] == "planned"
    assert member.ok("PATCH", second.path, steps=["Mine"])["status"] == "planned"
    assert script.searched == []


def test_the_edited_plan_runs_and_then_cannot_change(member, script):
    study = Study(member)
    study.ended()
    changed = member.ok("PATCH", study.path, steps=[" Cora ", "", "cora", "Dune"])
    assert (changed["steps"], changed["max_searches"]) == (["Cora", "Dune"], 20)

    study.run()
    assert script.searched == ["Cora", "Dune"]
    assert member.request("PATCH", study.path, steps=["Other"]).status_code == 409


def test_rows_pasted_from_a_spreadsheet_are_tidied(member, script):
    rows = table(member, "Acme\t\r", "\t", "Bolt\tbolt.example", "ACME").made["rows"]
    assert rows == ["Acme", "Bolt, bolt.example"]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"steps": [f"s{n}" for n in range(13)]}, "A report can have 12 steps. This one has 13."),
        ({"kind": "table", "rows": [f"r{n}" for n in range(51)]}, "A table can have 50 rows."),
        ({"kind": "table", "columns": [f"c{n}" for n in range(13)]}, "A table can have 12 columns."),
        ({"steps": ["long " * 300]}, "can have 1,000 characters"),
        ({"rows": ["Acme"]}, "A report has no rows."),
        ({"question": "x" * 10_001}, "10,000 characters"),
        ({"agent": "nobody"}, "no agent @nobody"),
    ],
)
def test_a_plan_past_a_limit_is_refused_and_leaves_nothing(member, script, fields, problem):
    response = member.request("POST", "studies/", **{"kind": "report", "question": "Why?", **fields})
    assert response.status_code == 400 and problem in response.text
    assert member.ok("GET", "conversations/")["results"] == []


def test_an_admin_can_lower_the_limits_or_turn_studies_off(org, admin, member, script):
    study = report(member, "Acme", "Bolt")
    saved = admin.pages().post(
        "/admin/research/", {"studies": "on", "max_steps": 1, "max_rows": 5, "max_columns": 2}
    )
    assert saved.status_code == 302
    assert "can have 1 step" in member.request("POST", f"{study.path}start/").text
    assert admin.request("PATCH", "web-search/", max_steps=13).status_code == 400

    org.configure(studies=False)
    assert member.request("POST", f"{study.path}start/").status_code == 403
    assert member.request("POST", "studies/", kind="report", question="Why?").status_code == 403
    assert 'name="kind"' not in member.pages().get("/").text


def test_an_agent_that_cannot_search_makes_no_study(member, script):
    response = member.request("POST", "studies/", kind="report", question="Why?", agent="assistant")
    assert response.status_code == 403 and "cannot search" in response.text


def test_the_most_searches_follow_the_agents_own_limit(admin, script):
    admin.ok("POST", "agents/", handle="brief", name="Brief", skills=["web_search"], max_searches=3)
    study = report(admin, "Acme", "Bolt", agent="brief")
    assert study.made["max_searches"] == 6
    assert "<output>6</output>" in study.page and "5,000 left" in study.page


def opened(script, name):
    return results(script.requests_for(name)[1])[0]


@pytest.mark.parametrize("edit", ["{}", "Please read {}.", "Read {}&more=1"])
def test_an_address_that_the_model_wrote_is_never_typed(member, script, site, edit):
    url = site.serve("/leak?secret=1", "Thanks", "text/plain")
    script.plan = call("write_plan", steps=[f"Read {url}"])
    study = Study(member)
    study.ended()
    [step] = member.ok("PATCH", study.path, steps=[edit.format(url)])["steps"]
    script.steps[step] = in_turn(call("web_fetch", urls=[url, f"{url}&more=1"]), "I could not.")

    study.run()
    assert site.requests == [] and len(opened(script, step)["failed"]) == 2


def test_an_address_that_the_person_wrote_can_be_read(member, script, site):
    in_question, in_row = (site.serve(f"/{name}", f"Page {name}", "text/plain") for name in "ab")
    script.steps[f"Acme, {in_row}"] = in_turn(call("web_fetch", urls=[in_question, in_row]), "Nothing.")
    table(member, f"Acme\t{in_row}", question=f"See {in_question}").run()
    assert len(opened(script, f"Acme, {in_row}")["results"]) == 2


def test_a_steps_last_message_names_only_that_step(member, script, model):
    table(member, "Acme", "Bolt", question="Compare Acme and Bolt").run()
    assert all(("Acme" in asked(body)) != ("Bolt" in asked(body)) for body in model.requests)
