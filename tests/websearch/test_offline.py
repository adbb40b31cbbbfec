import asyncio
import logging
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from websearch.providers import offline
from websearch.providers.base import Hit, Query
from websearch.providers.offline import SUGGESTED_QUESTIONS, Offline
from websearch.providers.offline_pages import package_page, pages

MARKDOWN = """
# Kettle

[![Build](https://ci.example/badge.svg)](https://ci.example)

Kettle is a **small** library for [boiling](https://kettle.example/boil) `water`.

```python
This line only looks like prose.
```

| A table has cells. | It has two of them. |
|---|---|

## Sponsors

### Teapots

Teapots makes the finest pots.

## Safety

It turns itself off when dry.
"""

RST = """
Kettle
======

.. image:: https://ci.example/badge.svg
   :alt: The build is passing today.

Kettle is a **small** library for `boiling <https://kettle.example/boil>`_ ``water``.

::

    This line only looks like prose.

Sponsors
--------

Teapots
~~~~~~~

Teapots makes the finest pots.

Safety
------

It turns itself off when dry.
"""


def search(text: str, *, count: int = 5, only_sites: tuple[str, ...] = ()) -> list[Hit]:
    return asyncio.run(Offline().search(Query(text, count, only_sites), key=""))


def test_first_suggestion_is_answered_by_celerys_explanation():
    hit = search(SUGGESTED_QUESTIONS[0])[0]

    assert hit.url.startswith("https://docs.celeryq.dev/")
    assert hit.passages[0].startswith("Task queues are used as a mechanism to distribute work")


@pytest.mark.parametrize("question", SUGGESTED_QUESTIONS)
def test_every_suggestion_has_an_answer(question):
    assert search(question)


@pytest.mark.parametrize(
    ("question", "address", "answer"),
    [
        ("What is Django?", "docs.djangoproject.com", "web framework"),
        ("What does ASGI mean?", "asgi.readthedocs.io", "ASGI is a standard"),
        ("how do I delete a directory tree", "docs.python.org/3/library/shutil.html", "rmtree"),
        ("How do I read a csv file?", "docs.python.org/3/library/csv.html", "reading and writing"),
        ("Shuffling lists in Python", "docs.python.org/3/library/random.html", "Shuffle list"),
    ],
)
def test_natural_question_finds_its_answer_first(question, address, answer):
    hit = search(question)[0]

    assert address in hit.url
    assert answer in hit.passages[0]


@pytest.mark.parametrize(
    "question",
    [
        "who won the world cup?",
        "best pizza in Rome",
        "what is the weather today",
        "hello",
        "what time is it",
        "how do I bake bread",
        "what is the capital of France",
        "what is love",
        "how long is the queue at the airport",
    ],
)
def test_uncovered_question_finds_nothing(question):
    assert search(question) == []


@pytest.mark.parametrize(
    "text",
    ["", '"', "(", "*", "a AND", "NOT OR NEAR(", "nope:x", "\x00", "\ud800", "队列", "²", "x " * 50_000],
)
def test_any_text_is_a_valid_query(text):
    assert isinstance(search(text), list)


def test_search_syntax_is_read_as_punctuation():
    assert search('-task: ^"queue*') == search("task queue")


def test_query_is_not_logged(caplog):
    with caplog.at_level(logging.DEBUG):
        search("confidential merger")

    assert "merger" not in caplog.text


def test_each_address_is_one_hit_with_few_passages():
    hits = search("http client")

    assert len({hit.url for hit in hits}) == len(hits) > 2
    assert all(1 <= len(hit.passages) <= 3 for hit in hits)
    assert search("http client", count=2) == hits[:2]


def test_only_sites_covers_subdomains_and_applies_before_the_count():
    [hit] = search("http client", count=1, only_sites=("python.org",))

    assert hit.url.startswith("https://docs.python.org/")
    assert search("http client", only_sites=("thon.org",)) == []


def test_first_searches_share_one_build_off_the_event_loop(monkeypatch):
    builders = []

    def recorded_pages():
        builders.append(threading.current_thread())
        return pages()

    async def search_together():
        return await asyncio.gather(*(Offline().search(Query("task queue", 5), key="") for _ in range(8)))

    monkeypatch.setattr(offline, "pages", recorded_pages)
    offline._index.cache_clear()
    results = asyncio.run(search_together())
    offline.load_index()

    assert len(builders) == 1
    assert builders[0] is not threading.current_thread()
    assert results == [search("task queue")] * 8


def test_building_prints_nothing():
    code = "from websearch.providers.offline import load_index; load_index()"

    result = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=Path(__file__).parents[2])

    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_every_passage_is_short_plain_prose():
    for page in pages():
        for passage in page.passages:
            assert len(passage.text) <= 800
            assert not re.search(r"://|`|\*\*|\]\(|>>>|\n|pip install", passage.text), page.url


@pytest.mark.parametrize(("kind", "description"), [("markdown", MARKDOWN), ("x-rst", RST)])
def test_description_keeps_only_its_prose(kind, description):
    headers = f"Name: kettle\nHome-page: https://kettle.example\nDescription-Content-Type: text/{kind}\n"

    page = package_page(headers + description)

    assert [passage.text for passage in page.passages] == [
        "Kettle is a small library for boiling water.",
        "It turns itself off when dry.",
    ]


def test_registry_is_never_a_packages_address():
    metadata = "Name: kettle\nProject-URL: Documentation, https://registry.example/project/kettle/\n"

    assert package_page(metadata) is None
    assert (
        package_page(f"{metadata}Project-URL: Source, https://git.example/k\n").url == "https://git.example/k"
    )


def test_a_question_that_names_a_module_gets_its_page_and_not_a_passing_mention():
    (hit, *_) = asyncio.run(Offline().search(Query("How do I parse JSON?", count=5), key=""))

    assert hit.url == "https://docs.python.org/3/library/json.html"
