"""Reports, tables and watches.

load     20 organizations each run a report on two Celery workers, one of which is killed. Needs PostgreSQL
         and Redis installed.
pace     a report's time beside that of its steps in a row.
vendors  a model of your choice researches an invented web whose facts are known.
"""

import asyncio

from benchmarks.options import parser_for
from benchmarks.studies import load, pace, vendors


def main(argv: list[str]) -> None:
    parser = parser_for("studies", __doc__)
    parser.add_argument("which", choices=["load", "pace", "vendors"])
    parser.add_argument("--model-url", help="vendors: LLM_BASE_URL. Its key is read from LLM_API_KEY")
    parser.add_argument("--model", default="model", help="vendors: LLM_MODEL")
    parser.add_argument("--seed", type=int, default=1, help="vendors: chooses the facts")
    args = parser.parse_args(argv)
    if args.which != "vendors":
        asyncio.run({"load": load, "pace": pace}[args.which].measure())
    elif args.model_url:
        asyncio.run(vendors.measure(args.model_url, args.model, args.seed))
    else:
        parser.error("vendors needs --model-url.")
