"""Agents search a project's files, and cite them."""

from tests.fakes.files import pdf
from tests.fakes.model import call, search
from tests.people import codes
from tests.projects.helpers import read, with_clerk, write

FEE = "The mooring fee is 450 euros a season"


def find(query):
    return call("search_files", query=query)


def test_agent_finds_a_file_by_its_content_and_cites_its_page(admin, model):
    project = with_clerk(admin)
    project.put("other.md", "Nothing here.")
    project.upload("rules.pdf", pdf("Cover", f"{FEE}."))
    model.will(find("fees for mooring"), f"{FEE} [cite:1].")

    reply = project.ask()

    (found,) = model.tool_results[0]["results"]
    assert found["passages"] == [f"[p. 2] {FEE}."] and reply["claims"][0]["support"] == "found"
    assert (reply["sources"][0]["kind"], reply["sources"][0]["pages"]) == ("file", [2])
    assert "?version=1#p-2" in reply["html"] and not reply["from_web"]


def test_citation_opens_the_version_that_was_read_after_an_edit_and_a_move(admin, model):
    project = with_clerk(admin)
    project.put("fees.md", f"{FEE}.")
    model.will(read("fees.md"), f"{FEE} [cite:1].")
    link = project.ask()["html"].split('href="')[1].split('"')[0]

    project.put("fees.md", "It is free now.")
    admin.ok("POST", f"{project.api}move/", path="fees.md", to="old/fees.md")

    assert FEE in admin.pages().get(link, follow=True).text


def test_what_a_search_found_is_kept_out_of_queries(admin, model):
    project, secret = (
        with_clerk(admin),
        "the board agreed to sell the northern yard to its rival before the summer",
    )
    project.put("minutes.md", secret)
    model.will(find("yard"), search(f"harbour news {secret}"), "Done.")

    assert codes(project.ask()) == ["query_screened"]


def test_finding_a_file_that_came_from_the_web_makes_the_reply_derived(admin, model):
    project = with_clerk(admin)
    model.will(search(), "Tea is a drink [cite:1].", find("tea"), write("copy.md", "Tea"), "Done.")
    saved = admin.ok("POST", f"replies/{project.ask()['id']}/save/", path="tea.md")
    project.start_afresh()

    project.ask()

    assert project.get("copy.md")["from_web"]
    assert "#r-" in admin.pages().get(saved["page"]).text
