"""`python -m benchmarks` runs the quick ones in turn, and `python -m benchmarks NAME [options]` one.

Each name is a module here with `main(argv)`. It fails by raising SystemExit.
"""

import argparse
import signal
import sys
from importlib import import_module

QUICK = [
    "projects",
    "replies",
    "doors",
    "rules",
    "pages",
    "claims",
    "screening",
]
ON_REQUEST = [
    "faults",
    "knowledge",
    "neighbours",
    "peer",
    "plot",
    "reading",
    "scale",
    "search",
    "soak",
    "streaming",
    "studies",
]


def run(name: str, argv: list[str]) -> None:
    import_module(f"benchmarks.{name}").main(argv)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("name", nargs="?", choices=QUICK + ON_REQUEST, help=f"default: {', '.join(QUICK)}")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="see NAME --help")
    args = parser.parse_args()
    # Like Ctrl+C, so that the servers are stopped too.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        if args.name:
            run(args.name, args.options)
            return
        for name in QUICK:
            print(f"\n== {name}", flush=True)
            run(name, [])
    except KeyboardInterrupt:
        sys.exit("Stopped.")


if __name__ == "__main__":
    main()
