"""Claims as a reader gets them. The check's own rules are in test_claim_check.py."""

import pytest

from tests.fakes.brave import page
from tests.fakes.model import search
from tests.websearch.test_privacy import every_row

HEIGHT = "The tower is 330 metres tall, about the height of an 81-storey building."
OPENING = "It was designed by Gustave Eiffel and opened on 31 March 1889."
TOWER = page("a.example/tower", "Eiffel Tower", f"Tickets are sold online. {HEIGHT} {OPENING}")
RIVER = page("b.example/seine", "Seine", "The river Seine flows through Paris for 13 kilometres.")


@pytest.fixture
def answer(member, model, brave):
    def answer(text, conversation=None):
        brave.will([TOWER, RIVER])
        model.will(search(), text)
        return member.ask(conversation=conversation)

    return answer


def test_each_cited_sentence_gets_its_passage_without_a_model_call(answer, model):
    reply = answer("The Seine flows through Paris [2]. Here is more. The tower is 330 metres tall [2][1].")

    assert [(c["text"], c["sources"], c["support"], c["passage"]) for c in reply["claims"]] == [
        ("The Seine flows through Paris.", [1], "found", RIVER["description"]),
        ("The tower is 330 metres tall.", [1, 2], "found", HEIGHT),
    ]
    assert len(model.requests) == 2


def test_only_the_marker_of_the_passages_source_links_to_its_text(answer):
    html = answer("The tower is 330 metres tall [1][2].")["html"]

    assert 'href="https://a.example/tower#:~:text=The%20tower%20is%20330%20metres,' in html
    assert 'href="https://b.example/seine"' in html


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("The tower is 450 metres tall", "The figure 450"),
        ("It opened on 30 March 1889", "The date 30 March 1889"),
        ('Eiffel called the tower "my gift to all France"', "The quotation"),
        ("Der Turm ist 450 Meter hoch und wurde von ihm gebaut", "The figure 450"),
    ],
)
def test_claim_that_its_source_does_not_make_is_doubted_and_still_shown(answer, claim, reason):
    reply = answer(f"{claim} [1].")

    assert (reply["status"], reply["text"]) == ("done", f"{claim} [1].")
    assert reply["claims"][0]["support"] == "doubtful" and reply["claims"][0]["reason"].startswith(reason)
    assert 'class="cite unsupported"' in reply["html"]


@pytest.mark.parametrize(
    "claim",
    [
        "It opened on March 31, 1889",
        "The tower is 1,083 feet tall",
        "Der Turm ist 330 Meter hoch und aus Eisen",
    ],
)
def test_same_fact_in_another_form_is_found_and_never_called_verified(answer, claim):
    reply = answer(f"{claim} [1].")

    assert reply["claims"][0]["support"] == "found"
    assert "supported" not in reply["html"] and "confirmed" not in str(reply).lower()


def test_claim_is_judged_only_by_the_sources_that_it_cites(answer):
    assert answer("The tower is 330 metres tall [2].")["claims"][0]["support"] == "doubtful"


def test_only_the_quoted_passage_is_stored(member, model, brave):
    brave.will([page("c.example/mill", "Mill", "The old mill grinds spelt. Its roof is thatched.")])
    model.will(search(), "The mill grinds grain [1].")
    member.ask()

    stored = str(list(every_row()))
    assert "grinds spelt" in stored and "thatched" not in stored


def test_later_reply_is_checked_against_the_kept_quotation(answer, member, model):
    conversation = member.conversation()
    answer("The tower is 330 metres tall [1].", conversation)
    model.will("The tower is 330 metres tall [1]. It opened in 1889 [1].")

    repeated, new = member.ask("Again?", conversation)["claims"]

    assert (repeated["support"], new["support"]) == ("found", "doubtful")
    assert "earlier reply" in new["reason"]


def test_without_quotations_claims_are_judged_and_no_source_text_is_kept(member, model, brave, settings):
    settings.KEEP_QUOTATIONS = False
    brave.will([page("c.example/bridge", "Bridge", "The bridge, painted vermilion, is 90 metres long.")])
    model.will(search(), "The bridge is 90 metres long [1]. The bridge is 70 metres long [1].")

    events = list(member.events(member.send()))

    reply = events[-1][2]
    assert [(c["support"], c["passage"]) for c in reply["claims"]] == [("found", ""), ("doubtful", "")]
    assert ":~:" not in reply["html"]
    assert "vermilion" not in str([events, list(every_row())])


def test_own_knowledge_is_quoted_even_without_quotations(admin, model, settings):
    settings.KEEP_QUOTATIONS = False
    admin.ok("POST", "agents/", handle="guide", name="Guide")
    admin.ok("POST", "agents/guide/knowledge/", title="Tower", text=HEIGHT)
    model.will("The tower is 330 metres tall [1].")

    assert admin.ask("@guide how tall is the tower?")["claims"][0]["passage"] == HEIGHT


def test_g37_asterisks_between_figures_stay(answer):
    assert "5*3*2 is <em>thirty</em>" in answer("The price 5*3*2 is *thirty*.")["html"]


def test_g17_follow_up_is_given_the_cited_passage_again(admin, model):
    admin.ok("POST", "agents/", handle="guide", name="Guide")
    admin.ok(
        "POST",
        "agents/guide/knowledge/",
        title="Ferry",
        text="The ferry leaves at nine. A ticket costs 12 euros.",
    )
    model.will("The ferry leaves at nine [cite:1].", "12 euros [cite:1].")
    conversation = admin.conversation()
    admin.ask("@guide when does the ferry leave?", conversation)

    reply = admin.ask("And how much is it?", conversation)

    assert (
        "12 euros" in model.requests[-1]["messages"][-1]["content"]
        and reply["claims"][0]["support"] == "found"
    )
