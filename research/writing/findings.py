"""Numbers the sources of a study's steps once, for its result."""

import re

from conversations.engine.reply_input import ReplyInput
from conversations.engine.sources import Source, Sources
from conversations.models import Reply
from core.text import escape_markdown, one_line
from research.models import Step

# Other brackets are made harmless by escaping them.
_MARKER = re.compile(r"(?:\[(?=[Cc]ite:)|[【［])[^\]】］]*[\]】］]?")


def show_sources(reply: Reply, loaded: ReplyInput, sources: Sources) -> dict[int, int]:
    """Maps the reply's numbers to the result's, without the sources that may no longer be cited."""
    numbers = {}
    for stored in reply.sources:
        source = Source.from_stored(stored)
        if loaded.may_cite_again(source, reply):
            source.from_earlier = False
            _keep_apart_if_changed(source, sources)
            numbers[stored["number"]] = sources.show(source)
    return numbers


def _keep_apart_if_changed(source: Source, sources: Sources) -> None:
    """A citation must lead to the text that its own step read."""
    first = next((each.snapshot for each in sources.shown if each.key == source.key), None)
    if first and source.snapshot and first["sha256"] != source.snapshot["sha256"]:
        source.document = f"{source.snapshot['sha256']} {source.url}"


def remarks(heading: str, remarked: list[tuple[Step, str]]) -> str:
    lines = [f"- “{as_text(step.label)}”: {as_text(remark)}" for step, remark in remarked]
    return "\n".join([f"**{heading}**", "", *lines]) if lines else ""


def not_finished(steps: list[Step]) -> str:
    unfinished = [
        (step, step.problem or "It was stopped.") for step in steps if step.status != Step.Status.DONE
    ]
    return remarks("Not finished", unfinished)


def as_text(text: str) -> str:
    """For a line or a cell of Markdown, where it must not become a citation."""
    return escape_markdown(without_markers(text)).replace("|", "\\|")


def without_markers(text: str) -> str:
    return one_line(_MARKER.sub(" ", one_line(text)))
