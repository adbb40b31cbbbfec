"""Server time for a full project, a long conversation, and the pages and diffs of a 1 MB file.

Pages go through Django's test client, on a throwaway SQLite database. It fails if a median misses its limit.
"""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, cycle, pairwise
from statistics import median
from string import ascii_lowercase
from typing import Any

from django_scopes import scope

from benchmarks.in_process import run_apart
from benchmarks.options import count, parser_for
from benchmarks.report import print_table

PAGE_MS, SEARCH_MS, DIFF_MS, MOVE_MS = 200, 500, 1000, 3000
MEGABYTE = 2**20

Case = tuple[str, int, Callable[[], object]]


def main(argv: list[str]) -> None:
    parser = parser_for("projects", __doc__)
    parser.add_argument("--files", type=count, default=5000, help="default: 5000")
    parser.add_argument("--messages", type=count, default=2000, help="default: 2000")
    args = parser.parse_args(argv)
    rows = run_apart(_measure, args.files, args.messages)
    print_table([["", "limit", "ms", "CPU ms"], *([name, *(f"{n:.0f}" for n in ms)] for name, *ms in rows)])
    if missed := [name for name, limit, ms, _ in rows if ms > limit]:
        raise SystemExit(f"Too slow: {'; '.join(missed)}.")


def _measure(files: int, messages: int) -> list[tuple[str, int, float, float]]:
    from django.test import Client

    from billing.models import Plan
    from console.actions import create_organization
    from orgs.actions import add_member
    from orgs.models import Member

    org = create_organization(slug="bench", plan=Plan.objects.get(slug="business"))
    client = Client(headers={"Host": "localhost"})

    def page(path: str) -> None:
        if (status := client.get(path).status_code) != 200:
            raise RuntimeError(f"{path} answered {status}.")

    with scope(org=org.id):
        member = add_member(actor=Member.operator(org), email="a@bench.example")
        client.force_login(member.user)
        cases = [*_full_project(member, page, files, messages), *_large_files(member, page)]
    return [(name, limit, *_medians(run)) for name, limit, run in cases]


def _medians(run: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds by the clock, and of CPU time."""
    clock, cpu = [], []
    for _ in range(5):
        start, cpu_start = time.perf_counter(), time.process_time()
        run()
        clock.append(time.perf_counter() - start)
        cpu.append(time.process_time() - cpu_start)
    return 1000 * median(clock), 1000 * median(cpu)


def _full_project(member: Any, page: Callable[[str], None], files: int, messages: int) -> Iterator[Case]:
    from conversations.actions import start_conversation
    from conversations.models import Message, Reply
    from projects.actions import create_project
    from projects.moves import move
    from projects.search import matching_files

    project, org = create_project(actor=member, name="Full"), member.org_id
    words = _fill(project, files)
    chat = start_conversation(actor=member, project_id=project.id)
    asked = Message.objects.bulk_create(
        Message(org_id=org, conversation=chat, author=member, text=f"Question {n}") for n in range(messages)
    )
    text = "Tea is a drink. " * 100
    source = {"site": "a.example", "title": "Tea", "age": ""}
    sources = [source | {"number": n, "url": f"https://a.example/{n}"} for n in range(1, 6)]
    reply = {"handle": "assistant", "status": "done", "text": text, "html": text, "sources": sources}
    Reply.objects.bulk_create(Reply(org_id=org, message=each, **reply) for each in asked)

    names = pairwise(cycle(["notes", "old"]))

    def rename() -> None:
        path, to = next(names)
        move(actor=member, project=project, path=path, to=to)

    url = project.get_absolute_url()
    yield f"{files:,} files: the project", PAGE_MS, partial(page, url)
    yield f"{files:,} files: the top folder", PAGE_MS, partial(page, f"{url}files/")
    yield f"{files:,} files: sorted by date", PAGE_MS, partial(page, f"{url}files/?sort=date")
    yield f"{files:,} files: find by name", SEARCH_MS, partial(page, f"{url}files/?q=1")
    yield f"{files:,} files: find 2 words", SEARCH_MS, partial(page, f"{url}files/?q={words[0]}+{words[500]}")
    question = partial(matching_files, project, " ".join(words[::2000]), limit=10, every_word=False)
    yield f"{files:,} files: find any of 10 words", SEARCH_MS, scope(org=org)(question)
    yield f"{files:,} files: rename a folder of {files // 2:,}", MOVE_MS, scope(org=org)(rename)
    yield f"{messages:,} messages: the conversation", PAGE_MS, partial(page, chat.get_absolute_url())


def _fill(project: Any, count: int) -> list[str]:
    """Adds files of 700 made-up words, which follow Zipf's law. Returns the words, the commonest first."""
    from projects.index import catch_up
    from projects.models import File, FileVersion

    chance, org = random.Random(0), project.org_id
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 10))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    paths = (f"notes/{n % 50}/{n}.md" if n % 2 else f"{n}.md" for n in range(count))
    texts = {path: " ".join(chance.choices(words, cum_weights=weights, k=700)) for path in paths}
    rows = File.objects.bulk_create(
        File(org_id=org, project=project, path=path, version=1, deleted=False, size=len(text))
        for path, text in texts.items()
    )
    FileVersion.objects.bulk_create(
        FileVersion(org_id=org, file=file, number=1, content=texts[file.path]) for file in rows
    )
    started = time.perf_counter()
    catch_up(project.files.all())
    print(
        f"Indexed {count:,} files in {time.perf_counter() - started:.0f} s, as after an upgrade.", flush=True
    )
    return words


def _large_files(member: Any, page: Callable[[str], None]) -> Iterator[Case]:
    from projects import files
    from projects.actions import create_project
    from projects.file_views import MAX_RENDERED

    project = create_project(actor=member, name="Large")
    url = project.get_absolute_url()

    def save(path: str, lines: list[str], size: int = MEGABYTE) -> None:
        text = "".join(lines).encode()[:size].decode(errors="ignore")
        files.apply(project, files.Change(path, text), author=str(member))

    for number, (name, (old, new)) in enumerate(_versions().items()):
        save(f"{number}.md", old)
        save(f"{number}.md", new)
        yield f"1 MB, page of the diff: {name}", DIFF_MS, partial(page, f"{url}history/{number}.md")
    yield "1 MB: view", PAGE_MS, partial(page, f"{url}file/0.md")
    yield "1 MB: edit", PAGE_MS, partial(page, f"{url}edit/0.md")
    yield "1 MB: download", PAGE_MS, partial(page, f"{url}file/0.md?download")
    yield "1 MB: search, with excerpts", SEARCH_MS, partial(page, f"{url}files/?q=tea+leaves")
    table = files.Change("a.xlsx.md", "| Green tea | 12 | 3.50 | in stock |\n" * 28_000, converted=True)
    files.apply(project, table, author=str(member))
    yield "1 MB: view an uploaded table", DIFF_MS, partial(page, f"{url}file/a.xlsx.md")
    save("rendered.md", ["Tea is a **drink** made from leaves, in many places[^1].\n\n"] * 2000, MAX_RENDERED)
    yield "the longest Markdown that is rendered", PAGE_MS, partial(page, f"{url}file/rendered.md")


def _versions() -> dict[str, tuple[list[str], list[str]]]:
    chance = random.Random(0)
    prose = [f"Line {n} says that tea is a drink made from leaves.\n" for n in range(21_000)]
    chinese = [f"第{n}行，茶是用叶子做的饮料。\n" for n in range(25_000)]
    short = [f"{n}\n" for n in range(170_000)]
    repeated = [chance.choice(["yes\n", "no\n", "\n"]) for _ in range(400_000)]
    return {
        "one line in 100 changed": (prose, [line if n % 100 else "New\n" for n, line in enumerate(prose)]),
        "every line changed": (prose, [line.upper() for line in prose]),
        "Chinese, every line changed": (chinese, [line.replace("茶", "酒") for line in chinese]),
        "short lines, shuffled": (short, chance.sample(short, len(short))),
        "three different lines, shuffled": (repeated, chance.sample(repeated, len(repeated))),
        "blank lines, replaced": (["\n"] * MEGABYTE, ["a\n"] * (MEGABYTE // 2)),
    }
