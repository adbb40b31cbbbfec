import re
from time import thread_time
from timeit import timeit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html as lxml_html

from documents.markdown import render
from tests.conversations.test_citations import B, C, links, texts, written


def tree(text):
    return lxml_html.fragment_fromstring(render(text), create_parent="div")


def tags(text):
    return [each.tag for each in tree(text).iterdescendants()]


@pytest.mark.parametrize("text", [r"\(x^2\)", "$x^2$", "$$x^2$$", r"\[x^2\]", "```math\nx^2\n```"])
def test_g19_formula_is_typeset(text):
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in render(text)
    assert ('display="block"' in render(text)) == (text not in (r"\(x^2\)", "$x^2$"))


@pytest.mark.parametrize("name", ["pmatrix", "cases", "aligned", "align", "split"])
def test_g19_rows_and_columns_are_kept(name):
    rows = tree(rf"\[\begin{{{name}}} a & b \\[4pt] c & d \end{{{name}}}\]").iter("mtr")

    assert [[cell.text_content() for cell in row] for row in rows] == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\mathbf{Ab} \mathbb R \boldsymbol{\theta}", "𝐀𝐛ℝ𝜽"),
        (r"5% + 1{,}000", "5%+1,000"),
        (r"\text{R\&D} < a \not= b", "R&D<a≠b"),
    ],
)
def test_formula_shows_the_right_characters(latex, shown):
    assert tree(rf"\({latex}\)").find(".//math").text_content() == shown


@pytest.mark.parametrize(
    "text",
    [
        "$5 to $10",
        "$5-$10, or $5/$6",
        "It is $5, or 7 in NZ-$ terms, or 6$.",
        "It is $5, or about 4$.",
        "From $$ to $$$",
        "Mostly $$-$$$",
        r"$x^$",
        r"\(\frac{a}\)",
        r"$\nosuch{x}$",
        r"${a$",
        r"$$\begin{matrix} a$$",
        r"$\def\a{xx}\def\b{\a\a}\b$",
        pytest.param("$$" + "{" * 900 + "}" * 900 + "$$", id="deep"),
        pytest.param("$$" + "x" * 2001 + "$$", id="long"),
    ],
)
def test_prices_and_bad_latex_are_shown_as_written(text):
    assert tags(text) == ["p"] and tree(text).text_content().strip() == text


SPREAD = ["$$\na[1]\n- b\n$$", "\\[\na_1\n=\nb[1]\n\\]", "$$\na[1]\n\n+ b\n\n> c\n$$"]


@pytest.mark.parametrize("formula", SPREAD)
@pytest.mark.parametrize("before", ["", "So:\n", "So:\n\n"])
@pytest.mark.parametrize("size", [1, 5, 1000])
def test_markdown_does_not_cut_a_formula_of_several_lines(before, formula, size):
    text = f"{before}{formula}\n\n- Next [cite:2]"
    reply = written(text[at : at + size] for at in range(0, len(text), size))
    shown = lxml_html.fragment_fromstring(reply["html"], create_parent="div")

    assert [each.get("alttext") for each in shown.iter("math")] == [formula]
    assert [each.tag for each in shown][-2:] == ["p", "ul"] and links(reply) == [B]


def test_formula_of_several_lines_may_be_in_a_list():
    assert len(tree("1. So:\n   $$\n   a\n   - b\n   $$\n2. Next").findall("ol/li/math")) == 1


@pytest.mark.parametrize("text", ["$$\n\n- a\n- b", "So $$\nx\n$$\n\n- a\n- b\n\n$$\ny\n$$"])
def test_dollar_signs_that_open_nothing_leave_the_rest_alone(text):
    assert tags(text).count("li") == 2


@given(
    texts(["\n$$\n", "\n\\[\n", "\n\\]\n", "\n\n", "\n- ", "\n    ", "\n~~~\n", "x_1", "a[1]", " [1]"]),
    st.integers(1, 9),
)
def test_brackets_around_formulas_never_become_the_readers_citation(text, size):
    text = f"Yes [cite:3].\n\n{text}"

    assert links(written(text[at : at + size] for at in range(0, len(text), size))) == [C]


@pytest.mark.parametrize(
    "latex",
    [
        r"\href{javascript:alert(1)}{x}",
        r"\style{position:fixed}{x} \class{cite}{1}",
        r'\text{</math><a class="cite" id="a" href="//a.example">1</a>}',
        r"\text{&#x3c;img src=x&#x3e;} \unicode{3c}b",
        r'x" onclick="a',
        r"\rule{999em}{999em} \hspace{-99em} \kern999em \raise99em{x} \llap{x}",
        r"\colorbox{teal}{1} \color{white} \Huge x",
        r"a \above 999em b",
    ],
)
def test_formula_cannot_link_colour_or_cover(latex):
    [math] = tree(f"$${latex}$$").find("p")

    assert set(math.attrib) == {"display", "tabindex", "alttext"}
    for element in math.iterdescendants():
        assert element.tag.startswith("m")
        assert not re.search("href|class|^style|^id|^on|color|background|mathsize", " ".join(element.attrib))
        assert "99" not in " ".join(element.attrib.values())


def test_claim_mark_covers_its_formula_and_no_more():
    claim = {"markers": 0, "spans": [[1, 4, 16]], "support": "missing"}

    shown = lxml_html.fromstring(render("No. So $x^2$ is. Yes.", claims=[claim]))

    assert [each.text_content() for each in shown.find_class("claim")] == ["So ", "x2", " is."]


@pytest.mark.parametrize("unit", ["$$\na\n$$\n", "\\[\n\n", "$$\n\n", "$a$ ", "$$\nx $a\n"])
def test_time_grows_in_step_with_the_text(unit):
    def seconds(count):
        # timeit turns off the garbage collector, whose pauses are longer than a short render.
        return timeit(lambda: render(unit * count), timer=thread_time, number=1)

    render(unit)
    assert seconds(4000) < 25 * seconds(400)


@pytest.mark.parametrize("text", ["\\[\n\n$$a[1]\n\n$$", "a[1]\n$$\na[1]\n\nb\n$$"])
def test_filter_and_renderer_agree_beside_an_unclosed_bracket(text):
    assert links(written([f"Yes [cite:3].\n\n{text}"])) == [C]
