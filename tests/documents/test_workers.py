import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import etree

from documents import workers
from documents.base import DocumentText, UnreadableDocument
from documents.reader import read_document, read_in_subprocess
from tests.fakes.files import pdf, word
from tests.people import eventually

IN_A_PREFORK_WORKER = """
import asyncio, sys, billiard
from documents.reader import read_in_subprocess

def read(data):
    return asyncio.run(read_in_subprocess(data)).text

print(read(b"parent"))
with billiard.Pool(1) as pool:
    print(pool.apply(read, [b"child"]))
print(sorted({"trafilatura", "lxml", "pypdfium2", "anydoc", "w3lib"} & set(sys.modules)))
"""
# A worker that has room for one file only.
WORN_OUT_BY_ONE_FILE = """
import sys
from multiprocessing.connection import Connection
from documents.worker_main import answer_one

server = Connection(int(sys.argv[1]))
answer_one(server)
server.recv(), server.recv_bytes()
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
    assert found == [DocumentText("a", (text,)) for text in texts]
    assert len(pool.idle) == 2


@pytest.mark.parametrize("data", [pdf("One", "", "Three", ""), b"<html><p>Tea</p><p id='rice'>Rice</p>"])
def test_a_worker_gives_the_whole_document(data):
    assert read(data) == read_document(data)


def test_a_refusal_keeps_its_reason():
    with pytest.raises(UnreadableDocument, match="an image"):
        read(b"GIF89a")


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


def test_e4_one_organizations_files_leave_a_reader_for_another(pool, monkeypatch):
    may_finish, started = threading.Event(), []

    def slow_for_acme(worker, job):
        started.append(job.owner)
        if job.owner == "acme":
            may_finish.wait(20)
        return DocumentText("", (job.data.decode(),))

    async def read_beside_uploads():
        uploads = asyncio.gather(*(read_in_subprocess(b"Tea", owner="acme") for _ in range(30)))
        await asyncio.to_thread(eventually, lambda: len(started) >= 2)
        page = await read_in_subprocess(b"Rice", owner="other")
        assert (page.text, started) == ("Rice", ["acme", "acme", "other"])
        may_finish.set()
        assert len(await uploads) == 30

    monkeypatch.setattr(workers.Worker, "read", slow_for_acme)
    asyncio.run(read_beside_uploads())


def test_e4_organizations_keep_their_own_warm_workers_while_there_is_room(pool):
    for owner in "abab":
        read(b"Tea", owner=owner)
    assert sorted(worker.last_owner for worker in pool.idle) == ["a", "b"]

    for owner in "cde":
        read(b"Tea", owner=owner)
    assert len(pool.idle) == workers.MAX_WORKERS


def test_e5_a_worker_that_has_grown_is_replaced(pool, monkeypatch):
    read(b"Tea")
    [worker] = pool.idle
    monkeypatch.setattr(workers, "MAX_IDLE_MEMORY", 2**20)

    assert read(b"Rice").text == "Rice"
    assert worker.process.returncode is not None and not pool.idle


def test_e5_a_file_that_crashes_a_used_worker_is_read_by_a_new_one(pool, monkeypatch):
    monkeypatch.setattr(workers, "COMMAND", [sys.executable, "-c", WORN_OUT_BY_ONE_FILE])

    assert [read(data).text for data in (b"Tea", b"Rice")] == ["Tea", "Rice"]


def test_e5_a_word_file_is_not_called_damaged_when_memory_runs_out(monkeypatch):
    def out_of_memory(*arguments):
        raise etree.XMLSyntaxError("unknown error", etree.ErrorTypes.ERR_NO_MEMORY, 1, 1)

    data = word("Tea")
    monkeypatch.setattr("lxml.etree.fromstring", out_of_memory)

    with pytest.raises(MemoryError):
        read_document(data)
