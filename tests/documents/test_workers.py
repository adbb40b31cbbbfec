import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from documents import workers
from documents.base import DocumentText, UnreadableDocument
from documents.reader import read_in_subprocess
from tests.people import eventually

IN_A_PREFORK_WORKER = """
import asyncio, sys, billiard
from documents.reader import read_in_subprocess

def read(data):
    return asyncio.run(read_in_subprocess(data)).text

print(read(b"parent"))
with billiard.Pool(1) as pool:
    print(pool.apply(read, [b"child"]))
print(sorted({"trafilatura", "lxml", "pypdfium2", "docx", "w3lib"} & set(sys.modules)))
"""


@pytest.fixture
def pool(monkeypatch):
    own = workers.Pool()
    monkeypatch.setattr(workers, "_pool", lambda process_id: own)
    yield own
    for worker in own.idle:
        worker.stop()


def read(data, **options):
    return asyncio.run(read_in_subprocess(data, **options))


def test_many_threads_share_two_workers_and_get_their_own_text(pool):
    texts = [f"Text {number}" for number in range(12)]
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(lambda text: read(text.encode(), name="a.txt"), texts))
    assert found == [DocumentText("a", text) for text in texts]
    assert len(pool.idle) == 2


def test_a_refusal_keeps_its_reason():
    with pytest.raises(UnreadableDocument, match="RTF"):
        read(b"{\\rtf1 Tea}")


@pytest.mark.parametrize(
    ("program", "seconds", "reason"),
    [("import time; time.sleep(600)", 0.2, "took over 0.2 seconds"), ("raise SystemExit(1)", 60, "damaged")],
)
def test_a_hung_or_crashed_parser_costs_only_its_own_file(pool, monkeypatch, program, seconds, reason):
    with monkeypatch.context() as patch, pytest.raises(UnreadableDocument, match=reason):
        patch.setattr(workers, "COMMAND", [sys.executable, "-c", program])
        read(b"Tea" * 1_000_000, seconds=seconds)
    assert read(b"Rice").text == "Rice"


def test_an_idle_worker_ends(pool, monkeypatch):
    read(b"Tea")
    [worker] = pool.idle
    monkeypatch.setattr(workers, "IDLE_SECONDS", 0.01)
    read(b"Tea")
    eventually(lambda: worker.process.returncode is not None)
    assert not pool.idle


def test_a_worker_that_died_while_idle_is_replaced(pool):
    read(b"Tea")
    [worker] = pool.idle
    worker.process.kill()
    worker.process.wait()
    assert read(b"Rice").text == "Rice"


def test_it_works_in_celerys_forked_pool_and_the_caller_loads_no_parser():
    output = subprocess.check_output([sys.executable, "-c", IN_A_PREFORK_WORKER], text=True, timeout=120)
    assert output.split() == ["parent", "child", "[]"]
