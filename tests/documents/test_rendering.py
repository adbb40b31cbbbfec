"""Code, bold text and line breaks."""

import subprocess
import sys

import pytest
from lxml import html as lxml_html

from documents import listings
from documents.markdown import render
from documents.typed_text import render_typed


def tree(html):
    return lxml_html.fragment_fromstring(html, create_parent="div")


def test_code_has_colours_its_language_and_a_button_that_adds_no_text():
    code = '\ndef tea():\n\treturn "<b>"  # Hot\n'
    [block] = tree(render(f"```Python title=a\n{code}```"))

    assert block.get("data-language") == "python" and block.find("button").get("aria-label") == "Copy"
    assert [each.text for each in block.find_class("code-keyword")] == ["def", "return"]
    assert block.text_content() == code


def test_every_listed_language_is_one_that_pygments_has():
    assert set(listings._names_by_alias().values()) == set(listings.LANGUAGES)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("", "#!/usr/bin/python\nimport os\n"),
        ("nosuch", "import os\n"),
        ('"><img/src=x>', "import os\n"),
        ("math", "x^\n"),
        pytest.param("python", "import os\n" * 1001, id="long"),
        pytest.param("python", "import os; " * 40 + "\n", id="wide"),
    ],
)
def test_other_code_is_plain(language, code):
    [block] = tree(render(f"```{language}\n{code}```"))

    assert [each.tag for each in block.iterdescendants()] == ["button", "pre", "code"]
    assert block.text_content() == code


def test_code_that_is_slow_to_colour_is_plain(monkeypatch):
    monkeypatch.setattr(listings, "thread_time", iter(range(100)).__next__)

    assert "<code>import os\n</code>" in render("```python\nimport os\n```")


def test_plain_text_loads_neither_library():
    script = "import sys, documents.markdown as m; m.render('$5 and `a`'); print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"pygments", "latex2mathml"} & set(loaded)


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("**注意：**泊位", ["注意："]),
        ("这是**“泊位”**的，**费用**。", ["“泊位”", "费用"]),
        ("**50%**를", ["50%"]),
        ("a**(b)**c", []),
    ],
)
def test_g20_bold_needs_no_space_in_chinese_japanese_or_korean(text, bold):
    assert [each.text for each in tree(render(text)).iter("strong")] == bold


def test_g21_br_breaks_a_line_only_in_a_cell():
    html = render("|a|b|\n|-|-|\n|water<br>power<BR />gas|`<br>` \\<br> <br id=a>|\n\nUse <br>.")

    assert "<td>water<br />\npower<br />\ngas</td>" in html and html.count("<br") == 2


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a** $x$ <b>\n# c", "**a** $x$ &lt;b&gt;\n# c"),
        ("Is `a<b` so? `", "Is <code>a&lt;b</code> so? `"),
        ("Fix ```py\nif a:```\nplease", "Fix " + listings.listing("if a:\n", "py") + "please"),
        ("See\n```\nopen", "See" + listings.listing("open\n")),
        ("````\n```\n````", listings.listing("```\n")),
    ],
)
def test_only_the_code_of_a_typed_message_is_formatted(text, html):
    assert render_typed(text) == html
