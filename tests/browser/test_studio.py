import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, say
from tests.fakes.brave import page as result
from tests.fakes.files import pdf
from tests.fakes.model import search
from tests.fakes.site import article


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


@pytest.fixture
def editor(agent, page_of):
    page = page_of(agent.author)
    page.goto(agent.org.server + agent.url)
    return page


def create_support_agent(page):
    link(page, "Agents").click()
    page.get_by_label("Name", exact=True).fill("Kettle support")
    page.get_by_label("Handle").fill("support")
    button(page, "Create agent").click()
    expect(page.get_by_text("nothing in this card takes effect")).to_be_visible()
    page.get_by_label("Instructions").fill("You help customers of our kettle shop. Be brief and friendly.")
    page.get_by_label("Guardrails").fill("Give no advice on electrical repairs.")
    page.get_by_label("Search the web").check()
    button(page, "Save").click()
    expect(page.locator("#agent-settings .saved")).to_be_visible()
    page.get_by_label("Only these sites").fill("docs.supplier.example")
    button(page, "Save web search").click()
    expect(page.locator("#agent-card .saved")).to_be_visible()


def add_knowledge(page, site):
    link(page, "Knowledge").click()
    page.get_by_text("Add a question and its answer").click()
    page.get_by_label("Question").fill("How long is the warranty?")
    page.get_by_label("Answer", exact=True).fill("Every kettle has a warranty of two years.")
    button(page, "Add").click()
    page.get_by_text("Add your own web pages").click()
    page.get_by_label("Addresses of your own").fill(
        site.serve("/hours", article("We open at nine.", "Hours"))
    )
    with page.expect_navigation():
        button(page, "Read them").click()
    files = {"Refunds.pdf": pdf("Refunds take 14 days."), "Scan.pdf": pdf("")}
    page.locator("#upload").set_input_files(
        [{"name": name, "mimeType": "application/pdf", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator("#uploads .error")).to_contain_text("OCR", timeout=30_000)
    expect(page.locator("#entries .tag")).to_have_text(["Ready"] * 3)


def test_author_builds_a_support_agent_and_sees_why_it_answered(org, page_of, site, model, brave):
    page = page_of(org.add("author"))
    create_support_agent(page)
    add_knowledge(page, site)
    descaling = result("docs.supplier.example/descaling", "Descaling", "Descale monthly with citric acid.")
    brave.will([descaling, "forum.example/kettles"])
    model.will(
        search("descale kettle"),
        "Every kettle has a warranty of two years [1].\n\nFrom the web: descale monthly [2].",
    )

    link(page, "Settings").click()
    say(page, "How long is the warranty, and how do I descale?")
    own = page.locator(".sources li", has_text="Own knowledge")
    expect(own).to_contain_text("How long is the warranty?")
    expect(page.get_by_label("Sources", exact=True)).to_contain_text("docs.supplier.example")

    link(page, "Conversations").click()
    page.get_by_role("link", name="how do I descale?").click()
    page.get_by_text("Why this answer").click()
    for words in "Knowledge used: How long is the warranty?", "1 result removed", "Cited: Descaling":
        expect(page.locator(".why")).to_contain_text(words)
    expect(page.locator(".why")).to_contain_text(
        re.compile(r"Model: fake\s+[\d,]+ tokens in \(0 cached\),\s+40 out")
    )


def test_entry_with_a_path_is_mended_in_one_click(agent, editor):
    sites, save = editor.get_by_label("Only these sites"), button(editor, "Save web search")

    sites.fill(f"a.example\nhttps://b.example/{'blog/' * 30}")
    expect(editor.locator("#id_only_domains_error")).to_contain_text(
        "Not a site name: https://b.example/blog"
    )
    expect(save).to_be_disabled()
    button(editor, "Use b.example").click()
    save.click()

    expect(editor.locator("#agent-card .saved")).to_be_visible()
    assert agent.saved["only_domains"] == ["a.example", "b.example"]


def test_saving_the_card_neither_saves_nor_loses_the_rest(agent, editor, model):
    warning = editor.get_by_text("You have unsaved changes")
    expect(warning).to_be_hidden()
    editor.get_by_label("Instructions").fill("Always rhyme.")
    editor.get_by_label("Results per search").fill("3")

    button(editor, "Save web search").click(delay=400)  # A check comes back while the button is down.
    expect(editor.locator("#agent-card .saved")).to_be_visible()
    say(editor, "Hello")
    expect(editor.locator('.reply[data-status="done"]')).to_be_visible()

    expect(editor.get_by_label("Instructions")).to_have_value("Always rhyme.")
    expect(warning).to_be_visible()
    assert agent.saved["max_results"] == 3 and "rhyme" not in str(model.requests)
    button(editor, "Save").click()
    expect(warning).to_be_hidden()


def test_playground_follows_a_new_handle_and_starts_afresh(editor, model):
    say(editor, "First question")
    expect(editor.locator('.reply[data-status="done"]')).to_be_visible()
    editor.get_by_label("Handle").fill("shop")
    button(editor, "Save").click()
    expect(editor.locator("#agent-settings .saved")).to_be_visible()

    button(editor, "New chat").click()
    say(editor, "Second question")

    expect(editor.locator('.reply[data-status="done"] > header')).to_contain_text("@shop")
    assert "First question" not in str(model.requests[-1])


def test_test_button_answers_in_place(editor):
    button(editor, "Test").click()

    expect(editor.locator("#key-verdict")).to_contain_text("It works")


@pytest.mark.parametrize("path", ["", "knowledge/", "conversations/"])
def test_nothing_scrolls_sideways_on_a_phone(agent, page_of, path):
    agent.teach("x" * 300, "Text.")
    agent.ask("y" * 300, agent.playground())
    page = page_of(agent.author, viewport=PHONE)

    page.goto(agent.org.server + agent.url + path)

    assert page.evaluate(
        "[...document.querySelectorAll('html, .panes, .page')].every(e => e.scrollWidth <= e.clientWidth)"
    )
