import re
from html import unescape

import pytest
from django.utils.html import strip_tags
from hypothesis import assume, given
from hypothesis import strategies as st

from conversations.engine.blocks import Blocks
from conversations.engine.draft import Draft
from conversations.engine.events import Feed
from conversations.engine.gate import Gate
from conversations.engine.sources import Source
from documents.markdown import parse

A, B, C = KNOWN = [f"https://{name}.example/" for name in "abc"]
UNKNOWN = "https://made-up.example/"

PROSE = [
    " ",
    " ",
    "word",
    ".",
    "\n",
    "\n\n",
    "[1]",
    "[2]",
    "[9]",
    "[cite:2]",
    "[cite:9]",
    "[3, 1]",
    "【2】",
    "[",
    "]",
    "(",
    ")",
    "!",
    "1",
]
LINKS = [
    A,
    UNKNOWN,
    f"({A})",
    f"({UNKNOWN})",
    f"<{UNKNOWN}>",
    "[x]",
    ": ",
    "<a href=x>",
    "(javascript:x)",
    "\\",
]
BLOCKS = ["`", "``", "\n```\n", "\n- ", "\n> ", "\n    ", "*", "|", "\n|-|-|\n", "\n# ", "$"]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=16).map("".join)


def written(pieces):
    draft = Draft(Feed(), Gate())
    for url in KNOWN:
        draft.sources.show(Source(url, url[8:-1], "Title"))
    for piece in pieces:
        draft.write(piece)
    return draft.finish()


def links(reply):
    return [unescape(url) for url in re.findall(r'<a [^>]*href="([^"]*)"', reply["html"])]


def seen(reply):
    """With each typeset formula as it was written."""
    html = re.sub(r'<math[^>]* alttext="([^"]*)">.*?</math>', r"\1", reply["html"], flags=re.S)
    return unescape(strip_tags(html)).strip()


def code(text):
    tokens = [each for token in parse(text) for each in token.children or [token]]
    return [each.content.strip() for each in tokens if each.type in ("fence", "code_block", "code_inline")]


@pytest.fixture(params=["whole", "letter by letter"])
def write(request):
    return lambda text: written([text] if request.param == "whole" else text)


def test_f5_brackets_in_code_are_not_citations(write):
    reply = write("Use `rows[1]` here [2].\n\n```\nx = [1, 2]\n```")

    assert reply["text"] == "Use `rows[1]` here [1].\n\n```\nx = [1, 2]\n```"
    assert links(reply) == [each["url"] for each in reply["sources"]] == [B]
    assert "<code>rows[1]</code>" in reply["html"] and "x = [1, 2]" in reply["html"]


@pytest.mark.parametrize("group", ["[1, 3]", "[1,3]"])
def test_f6_grouped_markers_each_link(write, group):
    reply = write(f"Prices rose {group} and then fell [2][3].")

    assert reply["text"] == "Prices rose [1][2] and then fell [3][2]."
    assert links(reply) == [A, C, B, C]


def test_f7_full_width_markers_link(write):
    assert links(write("九時に開きます【1】。月曜は休みです［2］。")) == [A, B]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Yes [cite:9].", "Yes."),
        ("Yes [cite:9, 2].", "Yes [1]."),
        ("Yes[cite:3][cite: 1, cite:2] and \\[cite:1\\].", "Yes[1][2][3] and [2]."),
        ("Yes [2], and [cite:1]. Not [2].", "Yes [1], and [2]. Not \\[2\\]."),
        ("Yes【cite:2】[Cite:1] and [cite:2, p. 4].", "Yes[1][2] and [1] (p. 4)."),
        ("价格为$5【2】，高级版为$ 10【1】", "价格为$5 [1]，高级版为$ 10[2]"),
        ("US$5[2], or CA$ 7[1]", "US$5 [1], or CA$ 7[2]"),
        ("Tea is a drink[2][1].", "Tea is a drink[1][2]."),
        ("From $5 [2] to $10 [1], or 7$ [3].", "From $5 [1] to $10 [2], or 7$ [3]."),
        ("Yes [1-3].", "Yes [1][2][3]."),
        ("In [2024] or [0, 1] or rows[0].", "In \\[2024\\] or [0, 1] or rows\\[0\\]."),
        (f"Yes [2]({UNKNOWN}).", "Yes [1]."),
        (f"See [this]({UNKNOWN}).", f"See this ({UNKNOWN})."),
        ("```[2] is `x`.", "```[1] is `x`."),
        ("`a|[2]`\n|-|-|", "`a|[1]`\n|-|-|"),
        ("Use `a | b[2]` here [2].", "Use `a | b[2]` here [1]."),
        ("It ends [", "It ends ["),
        ("One ` tick [2].", "One ` tick [1]."),
    ],
)
def test_markers_and_links_are_rewritten(write, text, shown):
    assert write(text)["text"] == shown


@pytest.mark.parametrize(
    "text",
    [
        "The sorted list is [1, 2, 30].",
        '{"retries": [5, 10, 30]}',
        "See paragraph [42] and note [^7].",
        "Read sys.argv[1], x[2], f(x)[1], rows[1] and myList[3].",
        '{"retries": [1, 2, 3]} and x = [1, 2]',
        "Take the range [1, 10].",
        r"The side is $\sqrt[3]{V}$, or \(\sqrt[2]{A}\), on $x \in [1, 2]$.",
        r"$$a_1 * b_2 * c[1] \\ d$$",
        "Call handlers[name](event) or m[1][2](x).",
    ],
)
def test_b1_brackets_that_are_no_citation_are_shown_as_written(write, text):
    reply = write(text)

    assert seen(reply) == text and reply["sources"] == []


@pytest.mark.parametrize("text", ["Set **$HOME** and **$PATH**", "Sushi ($$) is **good**, as is ramen ($$)"])
def test_dollar_signs_do_not_switch_markdown_off(write, text):
    assert seen(write(text)) == text.replace("**", "")


@pytest.mark.parametrize("sentence", ["Use `x` for tea [cite:1].\n", "It costs $5 or $7 [cite:1]. "])
def test_a_long_paragraph_is_not_parsed_again_for_each_marker(monkeypatch, sentence):
    sizes = []
    monkeypatch.setattr(
        "conversations.engine.markers.parse", lambda text, *env: sizes.append(len(text)) or parse(text, *env)
    )

    assert len(links(written([sentence] * 100))) == 100 and max(sizes) < 700


def test_b1_without_sources_nothing_is_a_citation(member, model):
    model.will("The sorted list is [1, 2, 3]. See [1].")

    reply = member.ask("Sort it")

    assert reply["text"] == r"The sorted list is [1, 2, 3]. See \[1\]."
    assert seen(reply) == "The sorted list is [1, 2, 3]. See [1]."


# Nothing here is Markdown for anything, so the reader should see every character.
WRITTEN = [
    *"[]()!,.x ",
    "1",
    "2",
    "42",
    "[1]",
    "[2, 3]",
    "[42]",
    "[1, 42]",
    "【9】",
    "rows",
    "$",
    r"$\sqrt[3]{V}$",
]
CITATIONS = {"[cite:1]": A, "[cite:2]": B, "[cite:3]": C}


@given(texts(WRITTEN + list(CITATIONS)), st.integers(1, 9))
def test_b1_apart_from_citations_the_reader_sees_what_the_model_wrote(text, size):
    text = f"So [cite:1] {text} end"
    reply = written(text[at : at + size] for at in range(0, len(text), size))

    # A space may be added beside a citation, to keep it from joining its neighbours.
    citations = r" *(?:\[cite:\d\] *)+"
    with_markers = re.sub(r'<a class="cite[^>]*>\d</a>', "[cite:0]", reply["html"])
    assert re.split(citations, seen({"html": with_markers})) == re.split(citations, text)
    assert links(reply) == [CITATIONS[each] for each in re.findall(r"\[cite:\d\]", text)]


@given(texts(WRITTEN), st.integers(1, 9))
def test_b1_before_the_first_strict_marker_only_given_numbers_are_taken(text, size):
    text = f"So {text} end"
    reply = written(text[at : at + size] for at in range(0, len(text), size))

    def rest(shown):
        return re.sub(r" |\[[123]\]|\[2, 3\]|\[ ?[12](?: ?, ?[123])* ?\]", "", shown)

    assert rest(seen({"html": re.sub(r'<a class="cite[^>]*>\d</a>', "[1]", reply["html"])})) == rest(text)


def test_link_to_a_source_shows_its_real_host(write):
    reply = write(f"[bank.example]({A})")

    assert links(reply) == [A]
    assert "(a.example)" in reply["html"]


@pytest.mark.parametrize(
    "text", [f"![x]({A})", f"<img src={A}>", "<script>x</script>", f"![x][y]\n\n[y]: {A}"]
)
def test_images_and_raw_html_never_render(write, text):
    assert not re.search("<img|<script", write(text)["html"])


def test_table_renders_with_citations_and_no_inline_style(write):
    reply = write("| a | b |\n|--:|---|\n| `x[1]` | y [2] |")

    assert "<table" in reply["html"] and "style=" not in reply["html"]
    assert links(reply) == [B]


@given(texts(PROSE + LINKS + BLOCKS), st.integers(1, 9))
def test_any_chunking_gives_the_same_reply(text, size):
    # A known gap: a dropped marker that opens a line can leave a different kind of block behind.
    assume(not re.search(r"(?m)^[ >#*-]*\[cite:9\]", text))

    assert written(text[at : at + size] for at in range(0, len(text), size)) == written([text])


@given(
    texts(PROSE + LINKS),
    st.sampled_from(["So [3] ``x{}x`` [9].", "[3]\n\n```\n{}\n```", "- a\n\n  ~~~\n  {}"]),
)
def test_code_is_unchanged(inside, shape):
    text = shape.format(inside.replace("\n", " "))

    assert code(written(text)["text"]) == code(text) != []


@given(texts([piece for piece in PROSE + LINKS + BLOCKS if "3" not in piece]))
def test_models_own_number_never_opens_the_readers_source(text):
    assert links(written(f"Yes [3].\n\n{text}")).count(C) == 1


@given(texts(PROSE + LINKS + BLOCKS))
def test_every_link_is_a_known_address(text):
    assert set(links(written(text))) <= set(KNOWN)


@given(texts(PROSE + LINKS + BLOCKS))
def test_every_source_that_is_listed_has_its_marker(text):
    reply = written(text)

    assert [each["number"] for each in reply["sources"]] == list(range(1, len(reply["sources"]) + 1))
    assert all(f"[{each['number']}]" in reply["text"] for each in reply["sources"])


@given(texts(["[", "]", "[9]", "[cite:9]", " [cite:9]", "1", " ", "x", f"[]({UNKNOWN})", "[1](x)"]))
def test_dropping_a_marker_never_creates_one(text):
    reply = written([f"Yes [2]. {text}"])

    assert reply["html"].count('class="cite"') <= 1 + len(re.findall(r"\[ ?1 ?\]", text))


LONG_BLOCKS = [
    ("```py\n", "x = rows[2]\n\n"),
    ("Like so:\n~~~yaml\n", "- name: rows[2]\n"),
    ("- a\n\n  ```\n", "  rows[2]\n"),
    ("So:\n\n", "    rows[2]\n"),
    ("# Prices\n| a | b |\n|---|---|\n", "| `x[2]`     | y [3] |\n"),
    ("- top\n", "    - `x[2]` and y [3]\n"),
    ("1. top\n\n", "   2. `x[2]` and y [3]\n\n"),
    ("", "> `x[2]` and y [3]\n>\n"),
]


@pytest.mark.parametrize(("start", "line"), LONG_BLOCKS)
def test_long_block_is_not_parsed_again_from_its_start(start, line):
    blocks, pieces = Blocks(), [start, *[line] * 300]

    finished = "".join(blocks.add(piece) for piece in pieces)

    assert finished + blocks.open == "".join(pieces)
    assert len(blocks.outline) < 500


@given(
    st.sampled_from(LONG_BLOCKS),
    texts([each for each in PROSE + BLOCKS if each != "[cite:9]"]),
    st.integers(5, 60),
)
def test_what_follows_a_long_block_is_read_as_if_it_came_whole(block, ending, size):
    text = block[0] + block[1] * 40 + ending

    assert written(text[at : at + size] for at in range(0, len(text), size)) == written([text])
