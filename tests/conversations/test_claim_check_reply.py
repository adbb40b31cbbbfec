from io import BytesIO

import docx
import pytest
from django.utils.html import strip_tags
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.claims.check import check_claims
from conversations.claims.source import IndexedSource
from conversations.engine.evidence import claims_of, to_stored
from conversations.engine.sources import Source
from conversations.export.word import as_word
from conversations.models import Reply
from documents.markdown import parse, render
from documents.text_fragment import text_fragment

TOWER = IndexedSource(
    "Eiffel Tower", ["Paris has many sights. The tower is 330 metres tall. Tickets sell out."]
)
BRIDGE = IndexedSource("Bridges", ["Tolls vary.", "The bridge opened in 1937."])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello. It is tall [1]. It is old.[2] Bye.", [("It is tall.", (1,)), ("It is old.", (2,))]),
        ("It is tall. [1] [2] It is old. [2]", [("It is tall.", (1, 2)), ("It is old.", (2,))]),
        ("It is **tall** [2], and `old` [1][2].", [("It is tall, and old.", (2, 1))]),
        (
            "Dr. J. Lee of the U.S. Navy paid $3.5, e.g. in Jan. 2020 [1].",
            [("Dr. J. Lee of the U.S. Navy paid $3.5, e.g. in Jan. 2020.", (1,))],
        ),
        ("He left the U.S. The rest stayed [1].", [("The rest stayed.", (1,))]),
        ("It is fast [1]. `pip` is not [2].", [("It is fast.", (1,)), ("pip is not.", (2,))]),
        ("It is very\ntall [1]\nOld [2]", [("It is very tall", (1,)), ("Old", (2,))]),
        ("1. Tall [1]\n   - Old [2]\n2. Grey", [("Tall", (1,)), ("Old", (2,))]),
        ('> He said "Go." [1] We went.', [('He said "Go."', (1,))]),
        ("> It is tall.\n\n[1]", [("It is tall.", (1,))]),
        (
            "| a | b | c |\n|-|-|-|\n| Tower | 330 m | [1] |\n| Bridge [2] | 1937 | |",
            [("Tower | 330 m", (1,)), ("Bridge | 1937", (2,))],
        ),
        (
            "| Name | Height | Year |\n|-|-|-|\n| Tower | 330 m [1] | 1937 [2] |",
            [("Tower, Height: 330 m", (1,)), ("Tower, Year: 1937", (2,))],
        ),
        ("你好。塔很高[1]。桥很老。[2]再见。", [("塔很高。", (1,)), ("桥很老。", (2,))]),
        ("Use `a[1]` or b [3].\n\n```\nc[2]\n```", []),
    ],
)
def test_each_cited_sentence_is_one_claim(text, expected):
    assert [(claim.text, claim.sources) for claim in check_claims(text, [TOWER, BRIDGE])] == expected


def test_the_passage_comes_from_the_source_that_says_it_with_the_matches_marked():
    [claim] = check_claims("The bridge was opening in 1937 [1][2].", [TOWER, BRIDGE])

    text, source, marks, _ = claim.excerpt
    assert (claim.doubt, text, source) == ("", "The bridge opened in 1937.", 1)
    assert [text[start:end] for start, end in marks] == ["bridge", "opened", "1937"]


def test_a_source_that_is_not_cited_gives_no_support():
    [claim] = check_claims("The bridge opened in 1937 [1].", [TOWER, BRIDGE])

    assert claim.doubt and claim.excerpt.source is None


def test_each_cell_is_judged_against_its_own_source():
    table = "|Name|Height|Year|\n|-|-|-|\n|Tower|330 m [1]|1937 [1]|\n|Bridge|330 m [2]|1937 [2]|"

    assert [bool(claim.doubt) for claim in check_claims(table, [TOWER, BRIDGE])] == [False, True, True, False]


def test_two_sources_can_each_support_half_of_a_claim():
    [claim] = check_claims("The tower is 330 m tall [1] and the bridge opened in 1937 [2].", [TOWER, BRIDGE])

    assert claim.doubt == ""


def test_the_title_counts_as_evidence_but_is_not_quoted():
    source = IndexedSource("Budget 2024", ["Spending rose sharply."])

    [claim] = check_claims("Budget spending rose in 2024 [1].", [source])

    assert (claim.doubt, claim.excerpt.text) == ("", "Spending rose sharply.")


def test_a_long_sentence_is_cut_between_words_around_the_match():
    page = "padding words " * 25 + "the bridge opened in 1937 " + "padding words " * 15

    [claim] = check_claims("The bridge opened in 1937 [1].", [IndexedSource("", [page])])

    assert "the bridge opened in 1937" in claim.excerpt.text
    assert len(claim.excerpt.text) <= 300
    assert f" {claim.excerpt.text} " in page


PIECES = [
    *(
        "[1]",
        "[2]",
        "[3]",
        ". ",
        "。",
        "\n",
        "\n\n",
        "- ",
        "> ",
        "|",
        "\n|-|-|\n",
        "`",
        "*",
        '"',
        " ",
        ",",
        ".",
    ),
    *(
        "not ",
        "May ",
        "1",
        "000",
        "2020",
        " m",
        "%",
        "million ",
        "Tower ",
        "U.S.",
        "塔高",
        "é",
        "İ",
        "ſix ",
        "\ufdd0",
    ),
    *("[a](https://example.com)", "word " * 70, "x" * 310, "٣", "²", "2020-13-45", "0/0/2020"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts, texts)
def test_any_reply_gives_claims_that_hold_every_marker_and_quote_verbatim(text, page):
    sources = [IndexedSource("", [page]), IndexedSource(page, [text])]
    tokens = [child for token in parse(text, {"markers": 2}) for child in token.children or ()]

    claims = check_claims(text, sources)

    assert sum(len(claim.statement.markers) for claim in claims) == sum(
        token.type == "marker" for token in tokens
    )
    for claim in claims:
        quotation, source, marks, _ = claim.excerpt
        assert len(quotation) <= 300
        assert quotation in ("" if source is None else [page, text][claim.sources[source] - 1])
        offsets = [offset for mark in marks for offset in mark]
        assert offsets == sorted(set(offsets))
        assert all(0 <= offset <= len(quotation) for offset in offsets)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(texts)
def test_marking_claims_changes_no_text_and_every_reply_opens_in_word(text):
    cited = [
        Source(f"https://{n}.example/", f"{n}.example", text[:50], passages=["Tower 2020"]) for n in "ab"
    ]
    claims = claims_of(text, cited)
    for claim in claims:
        claim.verdict = "none"
    stored, sources = (
        to_stored(claims, cited),
        [{"number": n, **s.to_stored()} for n, s in enumerate(cited, 1)],
    )

    assert strip_tags(render(text, sources, (), stored)) == strip_tags(render(text, sources))
    assert docx.Document(BytesIO(as_word(Reply(text=text, sources=sources, claims=stored))))


@pytest.mark.parametrize(
    ("url", "passage", "ending"),
    [
        ("https://a.example/", "well-known, R&D é", "#:~:text=well%2Dknown%2C%20R%26D%20%C3%A9"),
        ("https://a.example/#top", "Tall", "#top:~:text=Tall"),
        ("https://a.example/#:~:text=old", "Tall", "#:~:text=Tall"),
        ("https://a.example/", "a b c d e f g h i j k l", "#:~:text=a%20b%20c%20d%20e,h%20i%20j%20k%20l"),
        ("https://a.example/", "Head\nThe longest part … tail", "#:~:text=The%20longest%20part"),
        ("https://a.example/", "", ""),
    ],
)
def test_the_link_opens_the_page_at_the_passage(url, passage, ending):
    assert text_fragment(url, passage) == f"https://a.example/{ending}"


def test_a_columns_unit_counts_for_its_cells():
    table = "|Name|Height (ft)|Height (m)|\n|-|-|-|\n|Tower|330 [1]|330 [1]|"

    assert [bool(claim.doubt) for claim in check_claims(table, [TOWER])] == [True, False]
