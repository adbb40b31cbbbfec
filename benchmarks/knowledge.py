"""How fast an agent's knowledge is looked up, and how often the right passage is among the first five.

The agent knows the passages of the labelled claims, a few support answers, and enough prose from the
manuals on this computer to make up the number. Two other agents hold a copy of it all between them.
"""

import gzip
import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median, quantiles
from uuid import UUID

from django.db import connection
from django_scopes import scope

from benchmarks.in_process import run_apart
from benchmarks.options import parser_for
from benchmarks.report import print_table
from documents.passages import split_passages

DATA = Path(__file__).parents[2] / "shared" / "data"
MANUALS = [
    Path(sys.prefix),
    Path(sys.base_prefix) / "lib",
    *map(Path("/usr/share").joinpath, ("perl", "doc", "man")),
]
TARGET_MS, MANUAL_LENGTH = 50, 18_000
PROSE = re.compile(r"(?m)^[ \t#*]*((?:[A-Za-z][a-z']*[,.;:]? ){5}.{10,})$")

# Model-labelled: a Q&A pair, then two ways in which a customer might ask for it.
SUPPORT_TEXT = """\
How do I reset my password?|Choose Forgot password on the sign-in page and we email you a link.
I forgot my login details|password not working, locked out

What is your refund policy?|Return anything within 30 days and we pay the money back to your card.
can I get my money back|I returned a kettle, when am I refunded?

How long does delivery take?|Orders ship in one working day and arrive in three to five.
when will my order arrive|shipping times?

How do I cancel my subscription?|Open Billing and choose End plan. It runs until the paid month is over.
I want to stop paying every month|cancelling the plan

Where are my invoices?|Each receipt is under Billing, as a PDF with your VAT number.
need a receipt for my accountant|download last month's invoice

Which payment methods do you accept?|Visa, Mastercard, PayPal and bank transfer.
can I pay with paypal|do you take credit cards

How do I delete my account?|Under Profile, choose Close account. Your data is erased after 14 days.
erase all my personal data|closing an account for good

Is there a warranty?|Every appliance is repaired or replaced free of charge for two years.
my toaster broke after a year|are repairs free

How do I add a user?|An admin invites colleagues by email from the Team page.
invite a colleague|adding more users to our team

What are your opening hours?|Phone support answers Monday to Friday, 9 to 17.
are you open on Saturday|when can I phone you

How do I change my email address?|Enter the new one under Profile and confirm it.
update the email on my profile|changed address for emails

Wie lange ist die Rückgabefrist?|Sie können Artikel innerhalb von 30 Tagen zurücksenden.
Bis wann ist eine Rückgabe möglich?|Ich möchte einen Artikel zurückschicken

Was kostet der Versand?|Lieferungen ab 50 Euro sind kostenlos.
Wie hoch sind die Versandkosten?|Ist die Lieferung gratis?

Comment obtenir un remboursement ?|Renvoyez l'article sous trente jours.
Je voudrais être remboursée|puis-je renvoyer des articles

Où sont mes factures ?|Elles se téléchargent depuis votre espace client.
telecharger ma facture|Il me faut un justificatif

如何申请退款？|收到商品后三十天内可以退货，款项退回原支付账户。
我想退货，钱什么时候退回来|买错了能退款吗

配送需要多长时间？|订单在一个工作日内发货，三到五天送达。
我的订单几天能到|什么时候发货"""
SUPPORT = [re.split("[|\n]", block) for block in SUPPORT_TEXT.split("\n\n")]

Text = tuple[str, str]  # a title and its text
Question = tuple[str, str]  # with the text that answers it, if that is known


def main(argv: list[str]) -> None:
    parser = parser_for("knowledge", __doc__)
    parser.add_argument(
        "--postgres", metavar="URL", default="", help="an empty database, which is left filled"
    )
    parser.add_argument("--passages", type=int, default=50_000, help="how many the agent has")
    parser.add_argument("--data", type=Path, default=DATA, help="holds citations/ and queries/")
    parser.add_argument("--manuals", type=Path, nargs="+", default=MANUALS, help="folders with prose")
    args = parser.parse_args(argv)
    if not (args.data / "citations" / "dev.jsonl").is_file():
        parser.error(f"There are no labelled claims in {args.data}. Name the folder with --data.")
    if args.passages < 1 or not (manuals := read_manuals(args.manuals, args.passages)):
        parser.error(f"--passages must be from 1 to as many as the --manuals hold, not {args.passages:,}.")
    slowest = run_apart(run, manuals, args.data, database_url=args.postgres)
    if slowest > TARGET_MS:
        raise SystemExit(f"The slowest p95 is {slowest:.0f} ms, over the {TARGET_MS} ms allowed.")


def read_manuals(folders: list[Path], passages: int) -> list[Text]:
    """Texts with at least that many passages between them, or none if there is too little prose."""
    manuals, text = [], ""
    for name, prose in read_prose(folders):
        text += f"{prose} "
        while len(text) >= MANUAL_LENGTH:
            manuals.append((name, text[:MANUAL_LENGTH]))
            passages -= len(list(split_passages(text[:MANUAL_LENGTH])))
            text = text[MANUAL_LENGTH:]
            if passages <= 0:
                return manuals
    return []


def read_prose(folders: list[Path]) -> Iterator[Text]:
    """Each file's name, and those of its lines that read like sentences and were not seen before."""
    seen: set[str] = set()
    for path in (path for folder in folders for path in sorted(folder.rglob("*"))):
        if path.suffix in {".py", ".pod", ".pm", ".md", ".rst", ".txt", ".html", ".gz"} and path.is_file():
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            lines = [line for line in PROSE.findall(content.decode(errors="ignore")) if line not in seen]
            seen.update(lines)
            yield path.name.partition(".")[0], " ".join(lines).replace("\0", "")


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def run(manuals: list[Text], data: Path) -> float:
    return measure(fill(manuals, data), question_sets(data, manuals))


def fill(manuals: list[Text], data: Path) -> tuple[UUID, UUID]:
    """Gives the organization and the agent to ask."""
    from agents.knowledge.indexing import index
    from agents.models import Agent, Document, Passage
    from billing.models import Plan
    from console.actions import create_organization

    cited = dict.fromkeys(row["passage"] for row in read_rows(data / "citations" / "dev.jsonl"))
    answers = [("", text) for text in cited] + [(title, text) for title, text, *_ in SUPPORT]
    org = create_organization(slug=f"bench-{os.getpid()}", plan=Plan.objects.get(slug="business"))
    with scope(org=org.id):
        asked, *others = (Agent.objects.create(org=org, name=name, handle=name) for name in "abc")
        texts = [(asked, each) for each in manuals + answers]
        texts += [(others[number % 2], each) for number, each in enumerate(manuals + answers)]
        Random(0).shuffle(texts)
        started = time.perf_counter()
        for agent, (title, text) in texts:
            index(Document.objects.create(org=org, agent=agent, kind="text", title=title, text=text))
        print(
            f"{connection.vendor}: {Passage.objects.filter(agent=asked).count():,} passages of "
            f"{Passage.objects.count():,} are the agent's. Indexed in {time.perf_counter() - started:.0f} s."
        )
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum does within a minute
    return org.id, asked.id


def question_sets(data: Path, manuals: list[Text]) -> dict[str, list[Question]]:
    random, claims = Random(0), read_rows(data / "citations" / "dev.jsonl")
    prose = " ".join(text for _, text in manuals[::10])
    commonest = [word for word, _ in Counter(re.findall("[a-z]{4,}", prose)).most_common(100)]
    starts = [random.randrange(len(prose)) for _ in range(100)]
    return {
        "claims, supported": [(row["claim"], row["passage"]) for row in claims if row["supported"]],
        "claims, partly or not": [(row["claim"], row["passage"]) for row in claims if not row["supported"]],
        "support (model-labelled)": [(asked, text) for _, text, *questions in SUPPORT for asked in questions],
        "searches and bug titles": [
            (row["query"], "")
            for path in sorted(data.glob("queries/*.jsonl"))
            for row in read_rows(path)[::4]
        ],
        "1 to 40 commonest words": [(" ".join(random.sample(commonest, n % 40 + 1)), "") for n in range(120)],
        "2,000 characters": [(prose[start : start + 2000], "") for start in starts],
    }


def measure(ids: tuple[UUID, UUID], sets: dict[str, list[Question]]) -> float:
    """Prints the table, and gives the highest p95."""
    from agents.knowledge.index import find

    org_id, agent_id = ids
    rows, slowest = [["questions", "", "p50 ms", "p95 ms", "max ms", "recall at 5"]], 0.0
    for name, questions in sets.items():
        times, hits = [], 0
        for question, answer in questions:
            with scope(org=org_id):
                started = time.perf_counter()
                found = find(agent_id, question)
                times.append((time.perf_counter() - started) * 1000)
            hits += not {each.text for each in found}.isdisjoint(split_passages(answer))
        p95 = quantiles(times, n=20)[-1]
        slowest = max(slowest, p95)
        recall = f"{hits / len(questions):.3f}" if questions[0][1] else "-"
        rows.append(
            [name, str(len(times)), *(f"{ms:.1f}" for ms in (median(times), p95, max(times))), recall]
        )
    print_table(rows)
    return slowest
