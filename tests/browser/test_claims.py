import pytest
from aiohttp import web
from playwright.sync_api import expect

from tests.browser.conftest import PHONE, say
from tests.conversations.test_verification import WRONG, checking_agent
from tests.fakes.brave import page as result
from tests.fakes.model import call, search, verdicts
from tests.fakes.server import Loopback

HEIGHT = "🗼 Today the tower is 330 metres tall, about the height of an 81-storey <building>."
ANSWER = "The tower is 330 metres tall [1]. The tower opened in 1901 [1]."


@pytest.fixture(scope="module")
def long_page():
    async def serve(request):
        text = HEIGHT.replace("<", "&lt;")
        return web.Response(
            text=f"{'<p>Other things.</p>' * 200}<p id=it>{text}</p>", content_type="text/html"
        )

    site = Loopback()
    site.app.router.add_get("/tower", serve)
    return f"{site.start().url}/tower"


@pytest.fixture
def answered(member, model, brave, page_of, long_page):
    def answered(**options):
        brave.will([result(long_page, "Eiffel Tower", f"{HEIGHT} The tower opened in 1889.")])
        model.will(search(), ANSWER)
        page = page_of(member, **options)
        say(page, "@researcher how tall is the tower?")
        expect(page.locator(".cite[data-claim]")).to_have_count(2)
        return page, page.locator(".cite"), page.locator("#passage")

    return answered


def test_hover_shows_the_passage_with_matching_words_marked(answered):
    page, markers, card = answered()

    markers.first.hover()
    expect(card.locator("q")).to_have_text(HEIGHT)
    expect(card.locator("mark")).to_have_text(["tower", "330", "metres", "tall"])
    card.get_by_role("link").hover()
    expect(card).to_be_visible()

    page.mouse.move(0, 0)
    expect(card).to_have_count(0)


def test_keyboard_reaches_the_doubt_and_the_link_and_escape_closes(answered):
    page, markers, card = answered()

    markers.last.focus()
    expect(card).to_contain_text("Not supported. The figure 1901 is not in the source.")
    page.keyboard.press("Tab")
    expect(card.get_by_role("link")).to_be_focused()
    page.keyboard.press("Escape")

    expect(card).to_have_count(0)
    expect(markers.last).to_be_focused()


def test_tap_reads_the_passage_on_a_phone_and_opens_nothing(answered):
    page, markers, card = answered(viewport=PHONE, has_touch=True, is_mobile=True)

    markers.first.tap()

    box = card.bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= PHONE["width"] and len(page.context.pages) == 1
    assert card.get_by_role("link").bounding_box()["height"] >= 44
    page.locator(".reply header").tap()
    expect(card).to_have_count(0)


def test_link_opens_the_page_at_the_passage(answered):
    page, markers, _ = answered()

    with page.context.expect_page() as opened:
        markers.first.click()

    expect(opened.value.locator("#it")).to_be_in_viewport()


def test_author_releases_a_held_reply_from_the_inbox(org, member, model, brave, page_of):
    author = org.add("author")
    checking_agent(author, brave)
    model.will(search(), WRONG, WRONG)
    asker, reviewer = page_of(member), page_of(author)
    say(asker, "@careful how tall?")
    expect(asker.locator(".reply")).to_contain_text("This reply is held")
    assert "zeppelin" not in asker.content()

    reviewer.get_by_role("link", name="Inbox").click()
    reviewer.get_by_role("link", name="A held reply by @careful").click()
    reviewer.locator(".cite").hover()
    expect(reviewer.locator("#passage q")).to_have_text("The tower is 330 metres tall.")
    reviewer.mouse.move(0, 0)
    reviewer.get_by_role("button", name="Release").click()
    expect(reviewer.get_by_text("Nothing waits for you")).to_be_visible()

    asker.reload()
    expect(asker.locator(".reply .prose")).to_contain_text("zeppelin")


def test_admin_saves_a_term_and_tests_a_query(admin, page_of):
    page = page_of(admin)
    page.goto(f"{admin.server}/admin/private-terms/")
    page.get_by_label("Code names").fill("Falcon")
    page.get_by_role("button", name="Save terms").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    for query, outcome in [("  ", "Type a query"), ("Falcon budget 2027", "a private term")]:
        page.get_by_label("Query", exact=True).fill(query)
        page.get_by_role("button", name="Test", exact=True).click()
        expect(page.locator("#screened")).to_contain_text(outcome)

    expect(page.locator("#screened code")).to_have_text("budget 2027")
    assert "Falcon" not in page.url


def test_verdicts_arrive_live_and_what_was_opened_stays_open(org, answered, model, gate):
    org.configure(check_claims=True)
    model.judge = [gate, verdicts(("full", "tower is 330 metres tall"), ("none", ""))]
    page, _, _ = answered()
    expect(page.locator(".checks summary")).to_contain_text("so far")
    page.get_by_text("Why this answer").click()

    gate.set()

    expect(page.locator(".checks summary")).to_have_text("2 claims: 1 confirmed, 1 not supported")
    expect(page.locator(".why ol")).to_be_visible()
    lines = page.locator(".prose .claim").evaluate_all(
        "all => all.map(e => getComputedStyle(e).textDecorationStyle)"
    )
    assert (lines[0], lines[-1]) == ("solid", "wavy")


def test_check_again_then_view_as_read(member, model, site, page_of):
    url = site.serve("/a", f"{'Other things. ' * 150}\nThe fee is 450 euros.", "text/plain")
    model.will(call("web_fetch", urls=[url]), "The fee is 450 euros [cite:1].")
    page = page_of(member)
    say(page, f"@researcher {url}")
    page.locator(".sources summary").click()
    expect(page.get_by_role("link", name="View as read")).to_be_visible()
    site.serve("/a", "The fee is 500 euros.", "text/plain")

    page.get_by_role("button", name="Check again").click()

    expect(page.locator(".checks summary")).to_contain_text("1 no longer there")
    page.locator(".cite").hover()
    expect(page.locator("#passage")).to_contain_text("The fee is 500 euros.")
    with page.context.expect_page() as opened:
        page.locator("#passage").get_by_role("link", name="View as read").click()
    expect(opened.value.locator("mark")).to_have_text("The fee is 450 euros.")


def test_copy_gives_rich_text_with_the_doubts_and_word_downloads(answered):
    page, _, _ = answered(permissions=["clipboard-read", "clipboard-write"])

    page.get_by_role("button", name="Copy with sources").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    html = page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    page.locator("summary", has_text="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as Word").click()

    assert (
        "<sup>" in html and "The figure 1901" in html and download.value.suggested_filename == "answer.docx"
    )
