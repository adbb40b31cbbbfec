import json

import pytest

from agents.knowledge import actions, indexing
from agents.models import Passage
from projects.models import File
from tests.authoring import Authored, upload
from tests.fakes.files import epub, excel, opendocument, pdf, slides, word
from tests.fakes.model import call, offered, search
from tests.fakes.site import article
from tests.people import codes

REFUNDS = "Refunds are paid within 14 days."


def given(model, request=0):
    return json.dumps(model.requests[request]["messages"], ensure_ascii=False)


def test_best_passage_is_given_before_the_first_step_and_cited_as_the_agents_own(agent, model):
    agent.teach("Refunds", REFUNDS)
    agent.teach("Hours", "The shop opens at nine.")
    model.will("Within 14 days [1].")

    (source,) = agent.ask("When are refunds paid?")["sources"]

    assert REFUNDS in given(model) and "nine" not in given(model)
    assert (source["title"], source["url"], source["site"]) == ("Refunds", "", "")


def test_knowledge_and_the_web_share_one_numbering(agent, model):
    agent.change(skills=["web_search"])
    agent.teach("Refunds", REFUNDS)
    model.will(search(), "Tea is a drink [2]. Refunds take 14 days [1].")

    assert [each["site"] for each in agent.ask("Refunds for tea?")["sources"]] == ["a.example", ""]


def test_agent_is_told_how_to_treat_knowledge_guardrails_and_the_web(agent, model):
    agent.change(skills=["web_search"], guardrails="No legal advice.")
    agent.teach("Refunds", REFUNDS)

    agent.ask("Refunds?")

    for words in [
        "Prefer your own",
        "from the web",
        "off your topic",
        "private individuals",
        "No legal advice.",
    ]:
        assert words in model.requests[0]["messages"][0]["content"]


def test_agent_can_look_again_with_other_words(agent, model):
    agent.teach("Refunds", REFUNDS)
    model.will(call("search_knowledge", query="refunds"), "Done.")

    agent.ask("Hello")

    assert model.tool_results[-1]["results"] == [{"number": 1, "title": "Refunds", "passages": [REFUNDS]}]


def test_knowledge_reaches_no_other_agent_or_organization(agent, org, new_org, model):
    agent.teach("Refunds", REFUNDS)
    for other in Authored(org, "sales"), Authored(new_org()):
        other.teach("Hours", "The shop opens at nine.")
        other.ask("When are refunds paid?")

    assert len(model.requests) == 2 and "14 days" not in json.dumps(model.requests)


def test_query_cannot_copy_knowledge(agent, model, brave):
    secret = "our margin on the blue kettle is kept well above that of every rival shop in town this year"
    agent.change(skills=["web_search"])
    agent.teach("Margins", secret)
    model.will(search(secret), "Done.")

    assert "query_screened" in codes(agent.ask("What is the margin?"))
    assert "blue kettle" not in json.dumps(brave.requests)


def test_removed_knowledge_is_gone(agent, model):
    agent.author.ok("DELETE", f"agents/support/knowledge/{agent.teach('Refunds', REFUNDS)['id']}/")

    agent.ask("Refunds?")

    assert REFUNDS not in given(model) and "search_knowledge" not in offered(model.requests[0])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("terms.txt", REFUNDS.encode()),
        ("notepad.txt", REFUNDS.encode("utf-16")),
        ("terms.md", f"# Terms\r\n\r\n{REFUNDS}".encode("utf-8-sig")),
        ("terms.html", article(REFUNDS).encode()),
        ("terms.pdf", pdf(REFUNDS)),
        ("terms.docx", word(REFUNDS)),
        ("terms.xlsx", excel([["Topic", "Rule"], ["Money", REFUNDS]])),
        ("terms.pptx", slides(REFUNDS)),
        ("terms.odt", opendocument(f"<text:p>{REFUNDS}</text:p>")),
        ("terms.rtf", rb"{\rtf1 %b}" % REFUNDS.encode()),
        ("terms.epub", epub(f"<p>{REFUNDS}</p>")),
        ("terms.csv", f"Topic;Rule\nCafé;{REFUNDS}".encode("cp1252")),
        ("misnamed.txt", pdf(REFUNDS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_upload_is_found_by_the_next_question(agent, model, name, data):
    assert agent.upload(name, data).json()["status"] == "ready"

    agent.ask("Refunds?")

    assert REFUNDS in given(model)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pdf(""), "scan"),
        (lambda: pdf(REFUNDS, locked=True), "password"),
        (lambda: b"", "empty"),
        (lambda: b"a" * (50 * 2**20 + 1), "50 MB"),
    ],
)
def test_upload_that_gives_nothing_says_why(agent, make, cause):
    response = agent.upload("terms.pdf", make())

    assert response.status_code == 400 and cause in response.json()["file"][0]
    assert agent.indexed() == {}


def test_g11_the_author_is_told_what_was_not_read(agent, site):
    data, note = pdf(REFUNDS, "", "", ""), "Pages 2 to 4 have no text; they may be scans."
    assert agent.upload("terms.pdf", data).json()["unread"] == note
    agent.submit("knowledge/pages/", addresses=site.serve("/fees.pdf", data, "application/pdf"))

    assert [each["unread"] for each in agent.indexed().values()] == [note, note]
    assert agent.page("knowledge/").count(note) == 2


def test_page_whose_menu_is_never_closed_keeps_its_text(agent, model):
    agent.upload(
        "terms.html", f"<html><body><nav><a href='/'>Home</a><p>{REFUNDS}</p></body></html>".encode()
    )

    agent.ask("Refunds?")

    assert REFUNDS in given(model)


def test_long_text_is_indexed_in_the_background(agent, model):
    assert agent.teach("Manual", "Boil the water.\n" * 7000 + REFUNDS)["status"] == "waiting"
    assert agent.indexed()["Manual"]["passage_count"] > 100

    agent.ask("Refunds?")

    assert REFUNDS in given(model)


def test_edit_made_while_the_earlier_text_is_being_indexed_is_kept(agent, org, monkeypatch):
    agent.teach("Terms", "The earlier text.")
    split = indexing.split_passages

    def edit_meanwhile(text):
        monkeypatch.setattr(indexing, "split_passages", split)
        document = agent.row.documents.get()
        actions.change_text(actor=agent.author.member, document=document, title="Terms", text=REFUNDS)
        return split(text)

    monkeypatch.setattr(indexing, "split_passages", edit_meanwhile)
    with org.scope():
        agent.row.documents.update(status="waiting")
        indexing.index_next(agent.row.id)

        assert (agent.row.documents.get().text, Passage.objects.get().text) == (REFUNDS, REFUNDS)


def test_knowledge_is_for_authors_and_their_own_agents(agent, member, new_org):
    assert member.request("GET", "agents/support/knowledge/").status_code == 403
    assert upload(member, "support", "a.txt", b"Text").status_code == 403
    assert upload(agent.author, "researcher", "a.txt", b"Text").status_code == 403
    assert new_org().admin.request("GET", "agents/support/knowledge/").status_code == 404


@pytest.mark.parametrize(
    ("name", "data"), [("a.pdf", pdf(REFUNDS)), ("a.docx", word(REFUNDS))], ids=["pdf", "docx"]
)
def test_project_takes_a_document_as_text(agent, name, data):
    project = agent.author.ok("POST", "projects/", name="Shop")["id"]

    agent.post(f"/projects/{project}/upload/", files={"file": (name, data)})

    with agent.org.scope():
        (path,) = File.objects.values_list("path", flat=True)
    assert agent.author.ok("GET", f"projects/{project}/files/{path}")["content"].endswith(f"{REFUNDS}\n")
