import re
from html import unescape

import pytest

from conversations.models import AttachmentPage
from tests.conversations.test_long_documents import FEE, FILLER, report
from tests.fakes.files import pdf
from tests.fakes.model import call, offered, search
from tests.people import codes
from tests.projects.helpers import Project, ask_agent, at_once, write

SECRET = "the board agreed to sell the northern yard to its rival before the summer season starts"
LONG = report({41: FEE, 90: SECRET})


def read(name="report.txt", **more):
    return call("read_attachment", name=name, **more)


def sent(model):
    return "\n".join(message["content"] or "" for message in model.requests[-1]["messages"])


@pytest.fixture
def chat(member):
    return member.conversation()


@pytest.fixture
def attached(member, chat):
    return member.attach(chat, "report.txt", LONG).json()


def names(person, chat):
    return [each["name"] for each in person.ok("GET", f"conversations/{chat}/attachments/")["results"]]


def test_upload_answers_with_its_name_and_pages(member, chat):
    response = member.attach(chat, "fees.pdf", pdf("One", "Two", title="untitled"))

    assert (response.status_code, response.json()["name"], response.json()["pages"]) == (201, "fees.pdf", 2)
    assert names(member, chat) == ["fees.pdf"]


def test_short_file_is_simply_given_and_cited(member, chat, model):
    member.attach(chat, "fees.pdf", pdf("Cover", FEE))
    model.will(f"{FEE[:-1]} [cite:1].")

    reply = member.ask("@assistant what is the fee?", chat)

    assert f"[p. 2] {FEE}" in sent(model) and "fees.pdf, p. 2" in member.page_of(reply)
    assert (reply["sources"][0]["kind"], reply["claims"][0]["page"]) == ("attachment", 2)


def test_long_file_is_named_and_one_answer_combines_it_with_the_web(member, chat, attached, model):
    model.will(read(find="mooring"), search(), f"{FEE[:-1]} [cite:1, p. 41]. Tea is a drink [cite:2].")

    reply = member.ask("@researcher what is the fee?", chat)

    first = str(model.requests[0])
    assert "report.txt (160 pages)" in first and FEE not in first
    assert [source["kind"] for source in reply["sources"]] == ["attachment", "web"]
    assert "Read page 41 of 160 in report.txt" in member.page_of(reply)


def test_citation_opens_its_page_with_the_passage_marked(member, chat, attached, model):
    model.will(read(find="mooring"), f"{FEE[:-1]} [cite:1].")

    link = unescape(re.search(r'href="([^"]+)"', member.ask("@assistant fee?", chat)["html"])[1])

    shown = member.pages().get(link).text
    assert f'<mark id="mark">{FEE}</mark>' in shown and "report.txt, p. 41" in shown


@pytest.mark.parametrize("query", ["page=0", "page=999", "page=x&mark=9-2", "mark=1-999999999", "mark=<b>"])
def test_viewer_shows_text_as_text_whatever_it_is_asked(member, chat, query):
    id = member.attach(chat, "<i>.txt", "a <script>b</script> " * 3).json()["id"]

    shown = member.pages().get(f"/attachments/{id}/?{query}")

    assert shown.status_code == 200 and "<script>b" not in shown.text and "<i>" not in shown.text


@pytest.mark.parametrize(
    "name, finds", [("REPORT.TXT", True), ("report", True), ("", True), ("other.txt", False)]
)
def test_name_is_read_leniently(member, chat, attached, model, name, finds):
    model.will(read(name, pages="41"), "Done.")

    member.ask("@assistant fee?", chat)

    assert (FEE if finds else "attached files: report.txt") in str(model.tool_results)


def test_without_attachments_there_is_no_such_tool(member, model):
    member.ask("@assistant hello")

    assert "read_attachment" not in offered(model.requests[0])


def test_helper_can_read_it_too(admin, model):
    admin.ok("POST", "agents/", handle="lead", name="Lead", helpers=["assistant"])
    chat = admin.conversation()
    admin.attach(chat, "report.txt", LONG)
    model.will(ask_agent("assistant"), read(pages="41"), "It is 450 euros [cite:1].", "450 euros [cite:1].")

    assert admin.ask("@lead fee?", chat)["sources"][0]["pages"] == [41]


def test_model_without_tools_is_given_what_matches_the_question(member, chat, attached, model, settings):
    settings.LLM_TOOLS = False

    member.ask("@assistant what is the mooring fee?", chat)

    assert FEE in sent(model)


def test_with_no_model_the_best_passage_is_quoted(member, chat, settings):
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""
    member.attach(chat, "fees.pdf", pdf("Cover", FEE))

    reply = member.ask("@assistant what is the mooring fee?", chat)

    assert f"> {FEE} [1]" in reply["text"] and reply["claims"][0]["support"] == "found"


def test_query_is_screened_against_a_page_that_was_never_read(member, chat, attached, model, brave):
    model.will(search(f"harbour news {SECRET}"), "Done.")

    reply = member.ask("@researcher news?", chat)

    assert codes(reply) == ["query_screened"] and brave.requests[0]["q"] == "harbour news"


def test_it_closes_the_gate_and_what_is_written_from_it_is_derived(admin, model):
    project = Project(admin)
    admin.attach(project.conversation, "report.txt", LONG)
    model.will(
        write("a.md", "Clean"),
        read(pages="1"),
        write("b.md", "Held"),
        "Done.",
        write("c.md", "Later"),
        "Done.",
    )

    first = project.ask("@assistant go")
    project.ask("@assistant again")

    assert len(first["approvals"]) == 1 and project.contents() == {"a.md": "Clean", "c.md": "Later"}
    assert not project.get("a.md")["from_web"] and project.get("c.md")["from_web"]


def test_follow_up_can_cite_it_again_until_it_is_removed(member, chat, attached, model):
    claim = f"{FEE[:-1]} [cite:1, p. 41]."
    model.will(read(pages="41"), claim, claim, claim)
    member.ask("@assistant fee?", chat)

    again = member.ask("Say it again", chat)
    member.ok("DELETE", f"conversations/{chat}/attachments/{attached['id']}/")

    assert again["claims"][0]["support"] == "found" and again["sources"][0]["pages"] == [41]
    assert member.ask("And again", chat)["sources"] == []


@pytest.mark.parametrize("path", ["conversations/{chat}/", "conversations/{chat}/attachments/{id}/"])
def test_it_is_erased_when_removed_and_with_its_conversation(org, member, chat, attached, path):
    member.ok("DELETE", path.format(chat=chat, id=attached["id"]))

    with org.scope():
        assert not AttachmentPage.objects.exists()
    assert member.pages().get(f"/attachments/{attached['id']}/").status_code == 404


def test_in_a_project_everyone_reads_it_but_not_everyone_removes_it(org, admin):
    ada, bob = org.add(), org.add()
    chat = Project(admin, ada, bob).conversation
    id = ada.attach(chat, "a.txt", "Tea").json()["id"]

    assert bob.pages().get(f"/attachments/{id}/").status_code == 200
    assert bob.request("DELETE", f"conversations/{chat}/attachments/{id}/").status_code == 403
    assert ada.request("DELETE", f"conversations/{chat}/attachments/{id}/").status_code == 204


def test_same_file_is_attached_once_and_another_of_its_name_is_numbered(member, chat):
    for text in ("One", "One", "Two"):
        member.attach(chat, "a.txt", text)

    assert names(member, chat) == ["a.txt", "a (2).txt"]


def test_eleventh_file_is_refused_even_when_they_come_at_once(member, chat):
    for number in range(8):
        member.attach(chat, f"{number}.txt", f"File {number}")

    answers = at_once(*(lambda n=n: member.attach(chat, f"{n}.txt", f"File {n}") for n in range(8, 12)))

    assert (
        sorted(each.status_code for each in answers) == [201, 201, 400, 400]
        and len(names(member, chat)) == 10
    )
    assert "10 files" in max(answers, key=lambda each: each.status_code).text


@pytest.mark.parametrize(
    "data, cause",
    [
        (lambda: b"", "empty"),
        (lambda: b"\x89PNG\r\n", "image"),
        (lambda: b"a\f" * 2001, "parts of 2,000"),
        (lambda: b"a" * (50 * 2**20 + 1), "50 MB"),
    ],
)
def test_file_that_cannot_be_taken_says_why(member, chat, data, cause):
    response = member.attach(chat, "a.txt", data())

    assert response.status_code == 400 and cause in response.json()["file"][0] and names(member, chat) == []


def test_conversation_with_only_a_file_is_listed(member, chat, attached):
    assert f'href="/c/{chat}/"' in member.pages().get("/").text


def test_ten_short_files_share_a_small_context_by_relevance(member, chat, model, settings):
    settings.LLM_CONTEXT_TOKENS = 8000
    for number in range(10):
        member.attach(chat, f"{number}.txt", f"{FILLER * 100}\nBerth {number} costs {number + 300} euros.")

    member.ask("@assistant what does each berth cost?", chat)

    assert all(f"{number + 300} euros" in sent(model) for number in range(10))
    assert len(sent(model)) < 8000 * 3 and "did not fit" in sent(model)


@pytest.mark.parametrize("count", [1, 5])
def test_chat_page_costs_the_same_queries_for_more_files(member, chat, count, django_assert_num_queries):
    for number in range(count):
        member.attach(chat, f"{number}.txt", f"File {number}")
    pages = member.pages()

    with django_assert_num_queries(5):
        assert pages.get(f"/c/{chat}/attached/").text.count("data-remove") == count


def test_what_a_reply_repeated_is_still_screened_once_the_file_is_removed(member, chat, attached, model):
    model.will(read(pages="90"), f"It says that {SECRET}.", search(f"harbour news {SECRET}"), "Done.")
    member.ask("@assistant what is new?", chat)
    member.ok("DELETE", f"conversations/{chat}/attachments/{attached['id']}/")

    assert codes(member.ask("@researcher is that public?", chat)) == ["query_screened"]
