"""Cutting a text into passages."""

from collections.abc import Iterator

from documents.sentences import split_sentences

MAX_PASSAGE_LENGTH = 900


def split_passages(text: str) -> Iterator[str]:
    """Whole lines where they fit, else whole sentences. A Markdown heading starts a new passage."""
    passage = ""
    for line in filter(str.strip, text.splitlines()):
        for piece in _pieces(line):
            is_heading = piece.startswith("#") and len(passage) > 100
            if passage and (is_heading or len(passage) + len(piece.rstrip()) > MAX_PASSAGE_LENGTH):
                yield passage.strip()
                passage = ""
            passage += piece
        passage += "\n"
    if passage.strip():
        yield passage.strip()


def _pieces(line: str) -> list[str]:
    """They add up to the line."""
    if len(line) <= MAX_PASSAGE_LENGTH:
        return [line]
    starts = [start for start, _ in split_sentences(line, max_length=MAX_PASSAGE_LENGTH)]
    return [line[start:end] for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]
