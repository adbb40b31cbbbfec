import pytest
from aiohttp import web

from conversations.models import Reply
from tests.authoring import Authored
from tests.fakes.brave import page
from tests.fakes.model import search
from tests.people import eventually
from tests.visitors import FROM_THE_WEB, Published

CONTACT = ("https://shop.example/help", "Contact a person")


@pytest.fixture
def widget(agent):
    return Published(agent)


@pytest.mark.parametrize("language", FROM_THE_WEB)
def test_searched_reply_has_its_line_in_the_widgets_language(widget, language):
    widget.style(language=language)
    thread = widget.visitor().ask()

    assert f"Tea is a drink. {FROM_THE_WEB[language]} · Title of a.example/tea" in thread.words
    assert 'target="_blank" rel="noopener noreferrer">Title of' in " ".join(thread.html.split())


def test_line_has_the_three_most_cited_pages_by_name(widget, model, brave):
    brave.will([page(f"{name}.example/", name.upper()) for name in "abcde"])
    model.will(search(), "Tea is old [1]. It is hot [2][4]. It is green [3]. It is a drink [4].")
    thread = widget.visitor().ask()

    assert thread.links == [(f"https://{name}.example/", name.upper()) for name in "dab"]
    assert "Tea is old. It is hot. It is green. It is a drink." in thread.words


def test_reply_without_the_web_has_no_line(widget, model):
    model.will("Hello [cite:1].")
    assert widget.visitor().ask("Hi").words == "Hi Hello."


@pytest.mark.parametrize("text", ["", "[1]"])
def test_reply_with_no_text_has_no_links(widget, model, text):
    model.will(search(), text)
    thread = widget.visitor().ask()

    assert (thread.links, "From the web" in thread.words, "[1]" in thread.words) == ([], False, False)


@pytest.mark.parametrize("switch", ["on", ""])
def test_switch_adds_own_sources_and_leaves_the_web_line(widget, model, switch):
    widget.agent.teach("Our leaflet", "Tea is sold in tins.")
    widget.agent.indexed()
    widget.style(show_sources=switch)
    model.will(search(), "Tea is sold in tins [1].\n\nTea is a drink [2].")
    visitor = widget.visitor()
    thread = visitor.ask()

    assert "From the web · Title of a.example/tea" in thread.words
    assert ("Sources · Our leaflet" in thread.words) == ("Our leaflet" in thread.html) == bool(switch)
    assert ("Our leaflet" in visitor.stream) == (switch == "on")


def test_failed_reply_offers_a_person_and_hides_its_cause(widget, model):
    widget.style(contact_url=CONTACT[0])
    assert CONTACT not in widget.visitor().ask().links
    model.will(web.Response(status=401))
    visitor = widget.visitor()
    thread = visitor.ask("Hi")

    assert thread.words == "Hi Sorry, I couldn't answer that. Please try again. Contact a person"
    assert (thread.links, "model" in visitor.stream) == ([CONTACT], False)


def test_held_reply_offers_a_person_and_shows_once_released(widget, model):
    widget.style(contact_url=CONTACT[0])
    widget.hold_next_reply(model)
    visitor = widget.visitor()
    thread = visitor.ask()

    assert (thread.links, "cures" in thread.html + visitor.stream) == ([CONTACT], False)
    widget.agent.author.ok("POST", f"{visitor.reply}release/")
    assert "Tea cures all." in visitor.thread().words


def test_f2_temporary_chat_promises_no_review(widget, model):
    widget.hold_next_reply(model)
    visitor = widget.visitor()
    thread = visitor.ask(temporary="")

    for shown in (thread.words, visitor.stream):
        assert "try asking in another way" in shown and "a person has to look" not in shown


def test_limited_reply_offers_a_person(widget):
    widget.style(contact_url=CONTACT[0])
    widget.publish(daily_searches=0)
    thread = widget.visitor().ask()

    assert (thread.links, "I couldn't look that up." in thread.words) == ([CONTACT], True)


def test_chat_goes_on_with_its_key_and_only_with_it(widget, model):
    visitor, other = widget.visitor(), widget.visitor()
    visitor.ask("First")
    assert "First" in visitor.ask("Second").words
    assert "First" in str(model.requests[-1]["messages"])

    other.headers["X-Chat"] = visitor.headers["X-Chat"].partition(":")[0]
    assert other.thread().words == ""


def test_key_and_replies_work_at_no_other_widget(widget, org):
    visitor = widget.visitor()
    visitor.ask()
    visitor.url = Published(Authored(org, "sales")).url

    assert visitor.thread().words == ""
    assert visitor.get(f"{visitor.reply}events/").status_code == 404


def test_members_reply_cannot_be_read_through_the_widget(widget):
    reply = widget.agent.ask("Hello")
    assert widget.visitor().get(f"replies/{reply['id']}/events/").status_code == 404


def test_visitor_stops_a_reply(widget, model, gate):
    model.will(["Tea is ", gate, "never"])
    visitor = widget.visitor()
    visitor.send()
    eventually(lambda: model.requests)

    assert visitor.post(f"{visitor.reply}stop/").status_code == 204
    eventually(lambda: 'data-status="stopped"' in visitor.thread().html)


def test_author_filters_transcripts_by_rating(widget):
    for text, ratings in {"Liked": [1], "Hated": [1, -1], "Undone": [1, 0]}.items():
        visitor = widget.visitor()
        visitor.ask(text)
        assert {visitor.post(f"{visitor.reply}rate/", rating=each).status_code for each in ratings} == {204}

    def listed(show):
        page = widget.agent.page(f"conversations/?show={show}")
        return [text for text in ("Liked", "Hated", "Undone") if text in page]

    assert (listed("up"), listed("down"), len(listed("widget"))) == (["Liked"], ["Hated"], 3)
    assert visitor.post(f"{visitor.reply}rate/", rating=5).status_code == 400


@pytest.mark.parametrize("text", [" ", "x" * 4001], ids=["empty", "long"])
def test_bad_message_is_refused_in_the_widgets_language(widget, text):
    widget.style(language="de")
    response = widget.visitor().send(text)

    assert (response.status_code, "höchstens 4000" in response.json()["detail"]) == (400, True)
    with widget.org.scope():
        assert not Reply.objects.exists()


def test_longer_chat_costs_no_more_queries(widget, queries):
    visitor, costs = widget.visitor(), []
    for _ in range(3):
        visitor.ask()
        queries.clear()
        visitor.thread()
        costs.append(len(queries))

    assert costs == [5, 5, 5]


def test_visitor_sees_no_marks_of_the_claim_check(widget, model):
    model.will(search(), "Tea costs 999 euros [1].")

    assert "Tea costs 999 euros.</p>" in widget.visitor().ask().html and model.checks == []
