import json

import pytest
from aiohttp import web

from conversations.models import Reply
from orgs.models import Member
from tests.fakes.brave import page
from tests.fakes.model import Call, call, confirm_all, search, verdicts
from tests.people import cited, codes, eventually

pytestmark = pytest.mark.every_api

RIGHT = "The tower is 330 metres tall [1]."
WRONG = "The zeppelin tower is 450 metres tall [1]."
FULL = ("full", "The tower is 330 metres tall")


def checking_agent(author, brave):
    author.ok(
        "POST", "agents/", handle="careful", name="Careful", skills=["web_search"], hold_unsupported=True
    )
    brave.otherwise = [page("a.example/tower", "Tower", "The tower is 330 metres tall.")]


def hold(asker, model, conversation=None):
    model.will(search(), WRONG, WRONG)
    reply = asker.ask("@careful how tall is our folly?", conversation)
    assert reply["status"] == "held"
    return reply["id"]


@pytest.fixture
def author(org, brave):
    person = org.add("author")
    checking_agent(person, brave)
    return person


def test_it_is_off_by_default(admin):
    assert admin.ok("POST", "agents/", handle="plain", name="Plain")["hold_unsupported"] is False


def test_sound_reply_is_shown_only_after_the_check_and_keeps_its_verdicts(author, member, model, gate):
    model.will(["Let me look. ", search()], RIGHT)
    model.judge = lambda shown: [gate, confirm_all(shown)]
    reply_id = member.send("@careful how tall?")
    eventually(lambda: model.checks)

    assert member.ok("GET", f"replies/{reply_id}/")["text"] == ""
    gate.set()
    reply = member.wait(reply_id)
    assert (reply["status"], reply["text"], cited(reply)) == ("done", RIGHT, ["a.example/tower"])
    assert (reply["check"], reply["claims"][0]["verdict"], len(model.checks)) == ("done", "full", 1)


@pytest.mark.parametrize(
    ("draft", "judged", "told"),
    [
        (WRONG, [FULL], "450"),
        (f"A zeppelin moored there. {RIGHT}", [FULL, ("none", "")], "moored"),
        (f"{RIGHT} The zeppelin cost $900.", [FULL, ("full", "")], "$900"),
        (f"{RIGHT} A zeppelin moored there.", [FULL, ("full", "A zeppelin moored")], "moored"),
        (f"{RIGHT} A zeppelin moored there.", [FULL], "moored"),
    ],
)
def test_claim_that_is_not_confirmed_is_mended_unseen(author, member, model, draft, judged, told):
    model.will(search(), draft, RIGHT)
    model.judgements = [verdicts(*judged)]

    events = list(member.events(member.send("@careful how tall?")))

    assert (events[-1][2]["status"], events[-1][2]["text"]) == ("done", RIGHT)
    assert told in model.requests[2]["messages"][-1]["content"]
    assert "zeppelin" not in str(events)


def test_uncited_sentences_come_after_the_claims_and_may_rest_on_the_question(author, member, model):
    model.will(search(), f"Hello! Here are 3 things. Your order 4711 is noted. {RIGHT}")

    reply = member.ask("@careful about order 4711: how tall?")

    shown = [(each["claim"], each["text"][:5]) for each in model.checks[0]["claims"]]
    assert shown == [(1, "The t"), (2, "Hello"), (3, "Here "), (4, "Your ")]
    assert (reply["status"], len(reply["claims"])) == ("done", 1)


def test_model_gets_one_chance_and_the_asker_is_told(author, member, model):
    model.will(search(), RIGHT, RIGHT)
    model.judge = verdicts(("partial", "The tower"))

    reply = member.ask("@careful how tall?")

    assert (reply["status"], codes(reply), len(model.requests), len(model.checks)) == ("held", ["held"], 3, 2)


@pytest.mark.parametrize(
    "check",
    [
        "It all looks fine.",
        lambda _: web.json_response({"error": "no"}, status=400),
        call("web_search", query="tower"),
        *(Call("judge_claims", each) for each in ('{"verdicts": [', "false", '{"verdicts": "none"}', "{}")),
    ],
)
def test_reply_is_held_if_the_models_check_fails(author, member, model, check):
    model.will(search(), RIGHT)
    model.judge = check

    reply = member.ask("@careful how tall?")

    assert (reply["status"], reply["text"]) == ("held", "")


def test_failed_check_leaves_the_reviewer_the_doubts_about_the_held_text(org, author, member, model):
    model.will(search(), WRONG, WRONG.replace("450", "460"))
    model.judgements = [verdicts(FULL), "No call."]
    reply_id = member.ask("@careful how tall?")["id"]

    with org.scope():
        failed, doubt = Reply.objects.get(id=reply_id).held["problems"]
    assert "failed" in failed and "460" in doubt


def test_held_text_is_in_no_event_answer_page_or_later_prompt(author, member, model, gate):
    conversation = member.conversation()
    model.will([gate, search()], WRONG, WRONG)
    reply_id = member.send("@careful how tall?", conversation)
    live = member.events(reply_id)
    gate.set()

    seen = [list(live), list(member.events(reply_id)), member.ok("GET", f"replies/{reply_id}/")]
    assert seen[-1]["status"] == "held" and seen[-1]["sources"] == seen[-1]["claims"] == []
    seen.append(member.ok("GET", f"conversations/{conversation}/messages/"))
    seen.append(member.ok("POST", f"replies/{reply_id}/stop/"))
    chat = member.pages().get(f"/c/{conversation}/").text
    member.ask("@assistant and?", conversation)

    assert "is held" in chat
    assert "zeppelin" not in str([seen, chat, model.requests[-1]])


def test_reply_stopped_during_the_check_shows_nothing(author, member, model, gate):
    model.will(search(), WRONG)
    model.judge = [gate]
    reply_id = member.send("@careful how tall?")
    eventually(lambda: model.checks)

    member.ok("POST", f"replies/{reply_id}/stop/")

    reply = member.wait(reply_id)
    assert (reply["status"], reply["text"]) == ("stopped", "")


def test_helpers_unsupported_answer_never_reaches_its_caller(author, member, model):
    author.ok("POST", "agents/", handle="lead", name="Lead", helpers=["careful"])
    model.will(call("ask_agent", handle="careful", question="How tall?"))
    model.will(search(), WRONG, WRONG, "I could not find out.")

    assert member.ask("@lead how tall?")["status"] == "done"
    assert model.tool_results[0]["error"] == "held" and "zeppelin" not in json.dumps(model.requests[-1])


def test_author_releases_it_with_its_sources_and_doubts(author, member, model):
    reply_id = hold(member, model)

    author.ok("POST", f"replies/{reply_id}/release/")

    reply = member.ok("GET", f"replies/{reply_id}/")
    assert (reply["status"], reply["text"], codes(reply)) == ("done", WRONG, [])
    assert cited(reply) == ["a.example/tower"] and reply["claims"][0]["support"] == "doubtful"


def test_discarded_text_is_gone_and_cannot_be_released(org, author, member, model):
    reply_id = hold(member, model)

    author.ok("POST", f"replies/{reply_id}/discard/")

    assert "discarded" in member.ok("GET", f"replies/{reply_id}/")["notices"][0]["detail"]
    assert author.request("POST", f"replies/{reply_id}/release/").status_code == 409
    with org.scope():
        assert "zeppelin" not in str(Reply.objects.values().get(id=reply_id))


@pytest.mark.parametrize("verb", ["release", "discard"])
def test_nobody_else_decides_or_reads_it(org, new_org, author, member, model, verb):
    reply_id = hold(member, model)
    others = [member, org.add("author"), org.admin, new_org().admin]

    assert [each.request("POST", f"replies/{reply_id}/{verb}/").status_code for each in others] == [
        403,
        404,
        404,
        404,
    ]
    assert [each.pages().get(f"/held/{reply_id}/").status_code for each in others] == [403, 404, 404, 404]


def test_project_admin_decides_and_a_project_member_does_not(org, author, member, model):
    owner = org.add("member")
    project = owner.ok("POST", "projects/", name="Towers", agents=["careful"], members=[member.email])
    reply_id = hold(member, model, member.conversation(project=project["id"]))

    assert member.request("POST", f"replies/{reply_id}/release/").status_code == 403
    assert owner.ok("POST", f"replies/{reply_id}/release/")["text"] == WRONG
    assert author.request("POST", f"replies/{reply_id}/discard/").status_code == 409


def test_org_admin_decides_once_the_author_has_gone(org, author, member, model):
    reply_id = hold(member, model)
    with org.scope():
        Member.objects.filter(id=author.member.id).update(is_active=False)

    assert org.admin.ok("POST", f"replies/{reply_id}/release/")["status"] == "done"


def test_author_reads_the_reply_but_not_the_personal_question(author, member, model):
    shown = author.pages().get(f"/held/{hold(member, model)}/").text

    assert "zeppelin" in shown and "The figure 450" in shown and "folly" not in shown


def test_nobody_reviews_a_temporary_chat(author, member, model):
    reply_id = hold(member, model, member.conversation(temporary=True))

    assert author.request("POST", f"replies/{reply_id}/release/").status_code == 404
    assert author.pages().get(f"/held/{reply_id}/").status_code == 404
    assert "cannot be released" in member.ok("GET", f"replies/{reply_id}/")["notices"][0]["detail"]


def test_events_tell_of_a_release_at_once(author, member, model):
    reply_id = hold(member, model)
    author.ok("POST", f"replies/{reply_id}/release/")

    assert member.wait(reply_id)["text"] == WRONG
