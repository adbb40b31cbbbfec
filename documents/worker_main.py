"""The program that `workers.py` starts. It reads documents until its pipe closes."""

import json
import logging
import os
import resource
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from documents.base import PageMoved, UnreadableDocument
from documents.reader import read_document

MAX_MEMORY = 2 * 2**30


def answer_one(pipe: Connection) -> None:
    hints, seconds = pipe.recv()
    data = pipe.recv_bytes()
    # The server enforces the timeout. This alarm ends a hung parser if the server has died.
    signal.alarm(int(seconds) + 5)
    try:
        document = read_document(data, **hints)
        header = {name: getattr(document, name) for name in ("title", "has_pages", "unread", "anchors")}
        text = "\f".join(document.pages)  # No page has a control character left in it.
    except PageMoved as moved:
        header, text = {"moved": moved.url}, ""
    except UnreadableDocument as reason:
        header, text = {"refused": str(reason)}, ""
    signal.alarm(0)
    pipe.send_bytes(json.dumps(header).encode())
    pipe.send_bytes(text.encode())


if __name__ == "__main__":
    logging.disable()  # The parsers log parts of what they read.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is meant for the server.
    os.nice(5)  # Chat replies get the CPU first.
    with suppress(ValueError):  # macOS has no such limit, and an operator may have set a lower one.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    with suppress(EOFError, ConnectionError, MemoryError), Connection(int(sys.argv[1])) as server:
        while True:
            answer_one(server)
