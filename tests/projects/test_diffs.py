import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import diffs

LINES = [
    "a\n",
    "b\n",
    "\n",
    "a\r\n",
    "--- a\n",
    "+\n",
    "@@ -1 +1 @@\n",
    "\\ No newline\n",
    "x\u2028y\n",
    "end",
]
texts = st.lists(st.sampled_from(LINES) | st.integers(0, 60).map("{}\n".format), max_size=60)


@st.composite
def versions(draw):
    old = draw(texts)
    new = list(old)
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(new)))
        new[start : start + draw(st.integers(0, 4))] = draw(texts)[:4]
    return "".join(old), "".join(draw(st.sampled_from([new, new[::-1], draw(texts)])))


def patched(text, diff):
    """Applies a unified diff strictly: every line and every count in it has to be right."""
    old, new, position = io.StringIO(text, newline="\n").readlines(), [], 0
    for hunk in re.split(r"(?m)^(?=@@ )", diff)[1:]:
        head, *lines = io.StringIO(hunk, newline="\n").readlines()
        for place, line in enumerate(lines):
            if line.startswith("\\"):
                lines[place - 1] = lines[place - 1][:-1]
        before, after = ([line[1:] for line in lines if line[0] in marks] for marks in (" -", " +"))
        old_start, old_count, new_start, new_count = map(int, re.findall(r"\d+", head))
        start = old_start - bool(old_count)
        new += old[position:start]
        assert old[start : start + old_count] == before and len(before) == old_count
        assert (len(new), len(after)) == (new_start - bool(new_count), new_count)
        new, position = new + after, start + old_count
    return "".join(new + old[position:])


@given(versions(), st.sampled_from([0, 30, diffs.EFFORT]))
def test_each_diff_applies_back(pair, effort):
    old, new = pair
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diffs, "EFFORT", effort)
        assert patched(old, diffs.unified("a.md", old, new)) == new


def test_small_change_in_a_long_file_is_a_small_diff():
    old = "".join(f"Line {n}\n" for n in range(20_000))

    diff = diffs.unified("a.md", old, old.replace("Line 777\n", "Changed\n"))

    assert diff.splitlines()[2:7] == [
        "@@ -775,7 +775,7 @@",
        " Line 774",
        " Line 775",
        " Line 776",
        "-Line 777",
    ]
    assert len(diff.splitlines()) == 11


@pytest.mark.parametrize("code", [0x0D, 0x1B, 0xA0, 0xAD, 0x200B, 0x202E, 0x2028, 0x3164, 0xFE0F, 0xE0041])
def test_invisible_character_is_named(code):
    assert f"+a<mark>U+{code:04X}</mark>b" in diffs.as_html(diffs.unified("a", None, f"a{chr(code)}b\n"))


def test_markup_is_escaped_and_other_scripts_are_left_alone():
    assert "+&lt;b&gt;茶 شاي é" in diffs.as_html(diffs.unified("a", None, "<b>茶 شاي é\n"))
