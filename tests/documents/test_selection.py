import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from documents.base import DocumentText
from documents.index import DocumentIndex
from documents.quoting import find_quotation
from documents.selection import select

PIECES = [
    "fee ",
    "The harbour is calm. " * 30,
    "\n",
    "\n\n",
    "\n## Fees\n",
    "\n| a | b |",
    "\n|---|---|",
    "\nCash 10 20",
    "茶" * 700,
    " ",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=60).map("".join).filter(str.strip)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(texts, min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from(["", "fee", "cash"]),
    st.integers(240, 9000),
)
def test_every_passage_is_the_documents_own_text_at_its_place(pages, has_pages, find, limit):
    read = DocumentText("", tuple(pages), has_pages)
    document = DocumentIndex.of(read)

    given = select(document, find=find, question="fee").within(limit).in_reading_order()

    assert has_pages or document.text == read.text
    assert given and all(document.pages[each.page - 1][each.start : each.end] == each.text for each in given)


@pytest.mark.parametrize(
    "quotation, is_there",
    [
        ("IT COSTS  $45.50", True),
        ('she said "no - never"', True),
        ("It costs … a day", True),
        ("茶很贵", True),
        ("It costs $45", False),
        ("5.50 a day", False),
        ("It costs €45.50", False),
        ("a day … It costs", False),
        ("osts $45.50", False),
        ("", False),
    ],
)
def test_quotation_may_differ_in_style_but_not_in_a_figure(quotation, is_there):
    text = "It costs\n$45.50 a day. She said “no – never”. 茶很\n贵。"

    assert bool(find_quotation(quotation, text)) is is_there
