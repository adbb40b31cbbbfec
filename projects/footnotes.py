"""Footnotes in a rendered Markdown file."""

import re

# Starts a footnote that an agent wrote itself.
NOT_A_SOURCE = "(Written by the agent, not a source that Citewell received.)"

_LABEL = r"\[\^([\w-]{1,40})\]"
# In the renderer's HTML: what is to be left alone, a note at the start of a line, or a marker.
_RENDERED = re.compile(
    rf"<code.*?</code>|<math.*?</math>|<a .*?</a>|<[^>]*>|(?:(?<=<p>)|^){_LABEL}:|{_LABEL}", re.S | re.M
)


def link_footnotes(html: str) -> str:
    """Makes each marker in a rendered file a link to its note. One without a real note stays as it is."""
    notes = (match for match in _RENDERED.finditer(html) if match[1])
    labels = {note[1] for note in notes if not html.startswith(f" {NOT_A_SOURCE}", note.end())}

    def linked(match: re.Match[str]) -> str:
        note, label = match.groups()
        if note in labels:
            return f'<span class="cite footnote" id="note-{note}">{note}</span>'
        if label in labels:
            return f'<a class="cite" href="#note-{label}" aria-label="Footnote {label}">{label}</a>'
        return match[0]

    return _RENDERED.sub(linked, html)
