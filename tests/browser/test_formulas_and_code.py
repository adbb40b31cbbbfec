from io import BytesIO

import docx
import pytest
from playwright.sync_api import expect

from tests.browser import test_accessibility, test_widget
from tests.browser.conftest import say
from tests.browser.test_accessibility import serious
from tests.browser.test_widget import open_chat
from tests.projects.helpers import Project

look, widget = test_accessibility.look, test_widget.widget
CODE = 'def brew(cups=2):\n    return "tea" * cups  # Hot'
ANSWER = rf"""Tea is $5 to $10, and cools as \(e^{{-kt}}\).

$$
\begin{{aligned}} a + b + c &= d \\ e &= f + g + h \end{{aligned}}
$$

\[ A \begin{{vmatrix}} 1 & 2 \\ 3 & 4 \\ 5 & 6 \end{{vmatrix}} x \]

$${" + ".join(["x^2"] * 60)}$$

```python
{CODE}
```

```diff
-old
+new
```

|Berth|
|-|
|water<br>power|
"""
CLIPBOARD = ["clipboard-read", "clipboard-write"]


def answered(page, model, question="Tell me"):
    model.will(ANSWER)
    say(page, question)
    expect(page.locator('.reply[data-status="done"]')).to_be_visible()
    return page


def copied(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_formulas_line_up_fit_the_page_and_all_is_accessible(member, page_of, model, look):
    page = answered(page_of(member, **look), model, "Is `brew` right?\n```js\nlet a = 1\n```")
    first, second = (each.bounding_box() for each in page.locator("mo", has_text="=").all())
    a_to_c, e = (page.locator("mtd mi", has_text=name).bounding_box() for name in "ce")
    bracket = page.locator("mo", has_text="|").first.bounding_box()

    assert first["x"] == second["x"] and first["y"] < second["y"]
    assert a_to_c["x"] + a_to_c["width"] == pytest.approx(e["x"] + e["width"], abs=1)
    assert bracket["height"] > 0.8 * page.locator("mtable").last.bounding_box()["height"]
    assert page.locator(".prose").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert serious(page) == []


def test_code_is_copied_from_a_reply_a_message_and_a_file(admin, page_of, model):
    page = answered(page_of(admin, permissions=CLIPBOARD), model, "Fix\n```js\nlet a\n```")
    project = Project(admin)
    project.put("a.md", "```sh\nmake\n```")

    def copy(within):
        page.locator(f"{within} .copy-code").first.click()
        expect(page.locator(within).get_by_role("button", name="Copied")).to_be_visible()
        return copied(page)

    assert (copy(".prose"), copy(".bubble")) == (CODE, "let a")
    page.goto(f"{admin.server}{project.page}file/a.md")
    assert copy(".prose") == "make"


def test_reply_is_handed_on_with_its_formulas_and_breaks_and_no_button(member, page_of, model):
    page = answered(page_of(member, permissions=CLIPBOARD), model)
    reply = page.locator(".reply").get_attribute("data-reply")

    page.locator("[data-copy-reply]").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    html = page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert r"cools as \(e^{-kt}\)." in html and "Copy" not in html and "<button" not in html

    word = docx.Document(BytesIO(member.request("GET", f"replies/{reply}/export.docx").content))
    assert word.tables[0].cell(1, 0).text == "water\npower"
    assert {CODE, r"Tea is $5 to $10, and cools as \(e^{-kt}\)."} <= {each.text for each in word.paragraphs}

    page.goto(f"{member.server}/replies/{reply}/print/")
    expect(page.locator("math")).to_have_count(4)
    expect(page.get_by_role("button", name="Copy")).to_have_count(0)


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_widget_copies_code_in_its_own_language(widget, new_page, model, gate, has_clipboard):
    widget.style(language="de")
    model.will([ANSWER, gate, "\nEnde."])
    page = new_page(permissions=CLIPBOARD)
    chat = open_chat(page, widget)
    if not has_clipboard:
        chat.locator("html").evaluate("delete Navigator.prototype.clipboard")
    chat.locator("textarea").fill("Was ist `brew`?")
    chat.locator("textarea").press("Enter")
    expect(chat.get_by_role("button", name="Kopieren")).to_have_count(2)
    gate.set()
    expect(chat.locator('.reply[data-status="done"] math')).to_have_count(4)

    chat.get_by_role("button", name="Kopieren").first.click()

    expect(chat.get_by_role("button", name="Kopiert")).to_be_visible()
    expect(chat.locator(".bubble code")).to_have_text("brew")
    assert copied(page).rstrip("\n") == CODE
