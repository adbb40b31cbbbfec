"""Main text of real pages: F1 over the bag of lower-case words against the gold text, and time."""

import argparse
import gzip
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

from documents.reader import read_document

DATA = Path(__file__).parents[2] / "shared" / "data" / "pages"


def f1(found: str, gold: str) -> float:
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, gold))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def load(folder: Path) -> list[tuple[bytes, str]]:
    rows = map(json.loads, (folder / "gold.jsonl").read_bytes().splitlines())
    return [(gzip.decompress((folder / row["file"]).read_bytes()), row["text"]) for row in rows]


def main_text(page: bytes) -> str:
    # The pages were saved as UTF-8, whatever their meta tags say.
    return read_document(page, content_type="text/html; charset=utf-8").text


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="pages", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with gold.jsonl and its pages")
    folder = parser.parse_args(argv).data
    if not (folder / "gold.jsonl").exists():
        parser.error(f"{folder} has no gold.jsonl. Name the folder with --data.")
    pages = load(folder)
    main_text(pages[0][0])  # Imports the parsers.
    start = time.process_time()
    texts = [main_text(page) for page, _ in pages]
    milliseconds = (time.process_time() - start) * 1000 / len(pages)
    scores = [f1(text, gold) for text, (_, gold) in zip(texts, pages, strict=True)]
    print(f"{len(pages)} pages: mean F1 {mean(scores):.3f}, worst {min(scores):.3f}")
    print(f"{milliseconds:.0f} ms of CPU time a page")


if __name__ == "__main__":
    main(sys.argv[1:])
