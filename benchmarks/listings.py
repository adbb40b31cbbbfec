"""The slowest block found for each coloured language: python -m benchmarks.listings [LANGUAGE...]"""

import signal
import sys
from collections.abc import Iterator
from itertools import product
from time import thread_time

from documents import listings

OPENINGS = ("", '"', "/", "<a ", "a(", "#", "class a ", "<script>")
UNITS = (
    *" \n\\\"'a1/*<([{$#-.:`",
    *(
        "a ",
        "a\n",
        " \n",
        "a.",
        "a,",
        "a:",
        "a=",
        "a(",
        "a<",
        "/*",
        "\\\\",
        '\\"',
        "${",
        "<<a\n",
        "<!--",
        "[[",
    ),
)
GIVE_UP_SECONDS = 2


def hostile_texts() -> Iterator[str]:
    """Something that opens and never closes, then one thing repeated, as long as may be coloured."""
    for opening, unit in product(OPENINGS, UNITS):
        line = (opening + unit * listings.MAX_COLOURED_LINE)[: listings.MAX_COLOURED_LINE - 1] + "\n"
        rest = line.removeprefix(opening)
        yield (line + rest * 30)[: listings.MAX_COLOURED - 2] + "!\n"


def seconds_for(code: str, language: str) -> float:
    start = thread_time()
    signal.alarm(GIVE_UP_SECONDS)
    try:
        listings.listing(code, language)
    except KeyboardInterrupt:
        return float("inf")
    finally:
        signal.alarm(0)
    return thread_time() - start


def main() -> None:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    aliases = {name: alias for alias, name in listings._names_by_alias().items()}
    for name in sys.argv[1:] or listings.LANGUAGES:
        listings.listing("a\n", aliases[name])
        worst = (0.0, "")
        for code in hostile_texts():
            worst = max(worst, (seconds_for(code, aliases[name]), code))
            if worst[0] > GIVE_UP_SECONDS:
                break
        print(f"{name:12}{worst[0] * 1000:6.0f} ms  {worst[1][:16]!r}", flush=True)


if __name__ == "__main__":
    main()
