"""Cutting a text into passages."""

from collections.abc import Iterator

from documents.sentences import split_sentences

MAX_PASSAGE_LENGTH = 900


def split_passages(text: str) -> Iterator[str]:
    """Whole lines where they fit, else whole sentences. A Markdown heading starts a new passage."""
    passage = ""
    for line in filter(str.strip, text.splitlines()):
        for piece in _split_line(line):
            is_heading = piece.startswith("#") and len(passage) > 100
            if passage and (is_heading or len(passage) + len(piece.rstrip()) > MAX_PASSAGE_LENGTH):
                yield passage.strip()
                passage = ""
            passage += piece
        passage += "\n"
    if passage.strip():
        yield passage.strip()


def _split_line(line: str) -> list[str]:
    """Splits a long line at sentence starts. No text between the pieces is dropped."""
    if len(line) <= MAX_PASSAGE_LENGTH:
        return [line]
    starts = [start for start, _ in split_sentences(line, max_length=MAX_PASSAGE_LENGTH)]
    return [line[start:end] for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]
