"""The open block is shown formatted as it streams, at a linear cost."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html as lxml_html

from conversations.engine import preview as module
from conversations.engine.draft import Draft
from conversations.engine.events import Feed
from conversations.engine.gate import Gate
from conversations.engine.preview import Preview
from conversations.engine.sources import Source
from documents.markdown import render
from documents.unfinished import as_if_finished
from tests.fakes.model import search
from tests.people import http

LONG = {
    "paragraph": ("", "Tea is **very good** and `hot` [cite:1], they say 😀. "),
    "plain paragraph": ("", "Tea is a drink made from leaves. "),
    "Chinese": ("", "茶是一种**很好的**饮料。"),
    "lines": ("", "Tea is *hot* and good\n"),
    "table": ("| Tea | Price |\n|---|--:|\n", "| **Green** | $4 [cite:1] |\n"),
    "code": ("```python\n", "print('tea', 1 < 2)  # brew\n"),
    "nested list": ("- Teas\n", "  - **Green** tea [cite:1]\n"),
    "quotation": ("", "> Tea is good.\n>\n"),
}


class Reader:
    """Follows a draft as a page does."""

    def __init__(self):
        self.draft, self.preview, self.seen = Draft(Feed(), Gate()), Preview(), 0
        self.draft.sources.show(Source("https://a.example/", "a.example", "A"))
        self.open, self.sent = b"", 0

    def write(self, text):
        self.draft.write(text)
        for event in self.draft.feed.events[self.seen :]:
            self.preview.note(event)
            self.open = b"" if event.kind == "block" else self.open
        self.seen = len(self.draft.feed.events)
        if edit := self.preview.next_edit():
            kept = 0 if edit["drop"] is None else len(self.open) - 2 * edit["drop"]
            self.open = self.open[:kept] + edit["html"].encode("utf-16-le")
            self.sent += len(edit["html"])
        return self.open.decode("utf-16-le")

    def stream(self, text, size=23):
        return [self.write(text[at : at + size]) for at in range(0, len(text), size)][-1]


@pytest.mark.parametrize(
    ("so_far", "shown"),
    [
        ("Tea is **very", "Tea is <strong>very</strong>"),
        ("Tea is **very*", "Tea is <strong>very</strong>"),
        ("Tea is **", "<p>Tea is</p>"),
        ("Tea is *ver", "<em>ver</em>"),
        ("Tea is _ver", "<em>ver</em>"),
        ("Tea is __ver", "<strong>ver</strong>"),
        ("Tea is ***ver", "<em><strong>ver</strong></em>"),
        ('Tea is *"ver', "<em>&quot;ver</em>"),
        ("A snake_case", "snake_case</p>"),
        ("```python\nimport t", '<span class="code-keyword">import'),
        ("Run `make **te", "<code>make **te</code>"),
        ("| Tea | Pri", "<th>Pri</th>"),
        ("| Tea | Price |\n|--", "<th>Price</th>"),
        ("| Tea | Price |\n|---|---|\n| **Gre", "<td><strong>Gre</strong></td>"),
        ("Tea\n-", "<p>Tea</p>"),
        ("So $$\\frac{1}{", "<p>So</p>"),
        ("From $5 to", "From $5 to"),
        ("In \\[2024\\] it", "In [2024] it"),
        ("Rated $$ and good", "Rated $$ and good"),
        ("So $$x^2$$", "<msup>"),
        ("2 * 3 and 5*3", "2 * 3 and 5*3</p>"),
        ("```\na ** b |", "a ** b |"),
    ],
)
def test_unfinished_markup_is_never_shown(so_far, shown):
    assert shown in render(as_if_finished(so_far))


@pytest.mark.parametrize("kind", LONG)
def test_a_long_block_is_shown_whole_at_a_linear_cost(kind, monkeypatch):
    rendered = []
    monkeypatch.setattr(
        module, "render", lambda text, sources: rendered.append(len(text)) or render(text, sources)
    )
    opening, part = LONG[kind]
    costs = []
    for size in (5000, 50_000):
        reader = Reader()
        rendered.clear()
        shown = reader.stream(opening + part * (size // len(part)))
        costs.append((sum(rendered), reader.sent))
        expected = render(as_if_finished(reader.draft.text), reader.draft.sources.to_stored())
        assert lxml_html.fromstring(shown).text_content() == lxml_html.fromstring(expected).text_content()
        assert shown == expected or kind == "code"
    assert all(long < 12 * short for short, long in zip(*costs, strict=True)), costs


PIECES = [
    "<b onclick=x>",
    '"',
    "**",
    "*",
    "`",
    "```",
    "\n",
    "\n\n",
    "| a ",
    "|\n",
    "|-|\n",
    "- ",
    "> ",
    "[cite:1]",
    "$",
    "=",
    "&",
]


@given(st.lists(st.sampled_from([*PIECES, "word " * 30, "onclick=x " * 20]), max_size=40), st.integers(5, 90))
def test_edits_always_add_up_to_the_renderers_own_tags(pieces, size):
    reader, text = Reader(), "".join(pieces)
    for at in range(0, len(text), size):
        shown = reader.write(text[at : at + size])
        tags = re.findall(r"<[^<>]*>", shown)
        assert shown.count("<") == shown.count(">") == len(tags)
        assert not any("onclick" in re.sub(r'"[^"]*"', "", tag) for tag in tags)


def test_a_page_gets_the_preview_also_after_reconnecting(member, model, gate):
    model.will(search(), ["One.\n\nTea is **hot** [cite:1] and", gate, " good."])
    reply = member.send()

    def first_preview(**headers):
        url = f"{member.server}/api/v1/replies/{reply}/events/?preview"
        with http.stream("GET", url, headers=member.headers | headers) as stream:
            lines = []
            for line in stream.iter_lines():
                lines.append(line)
                if "hot" in line and lines[-2] == "event: preview":
                    return lines

    lines = first_preview()
    assert (
        "<strong>hot</strong>" in lines[-1]
        and "https://a.example/tea" in lines[-1]
        and "event: delta" not in lines
    )
    again = first_preview(**{"Last-Event-ID": lines[-3].removeprefix("id: ")})
    assert len(again) == 3 and '"drop": null' in again[-1]
