"""A cell is found only on its own row's evidence."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from docx import Document
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from conversations.engine.draft import Draft
from conversations.engine.events import Feed
from conversations.engine.gate import Gate
from conversations.engine.sources import Source
from documents.statements import statements
from research.writing.cells import checked_cell
from research.writing.findings import as_text, without_markers
from research.writing.row_names import RowNames
from research.writing.table import cell_text, markdown_table
from tests.fakes.brave import page
from tests.fakes.files import pdf
from tests.fakes.model import call, refusal, search, verdicts
from tests.research.helpers import cell, fact, fill, in_turn, results, states, table

TEXT = "Acme Pro costs $49.99 a month. It was founded in Lisbon in 2011. Support costs $8 an hour."


def supports(study):
    return [each["support"] for each in study["cells"]]


def workbook(study):
    return load_workbook(BytesIO(study.person.request("GET", f"{study.path}export.xlsx").content))


@pytest.mark.every_api
def test_rows_are_filled_and_each_cell_has_its_quotation(member, script, model):
    study = table(member, "Acme", "Borealis")
    done = study.run()

    assert [(each["row"], each["value"], each["support"], each["url"]) for each in done["cells"]] == [
        ("Acme", "$40", "found", "https://acme.example/"),
        ("Borealis", "$80", "found", "https://borealis.example/"),
    ]
    assert done["cells"][1]["quote"] == f"{fact('Borealis')}."
    assert len(model.requests) == 4, "A row that is whole needs no closing words, and the table no writer."
    assert "| Borealis | $80 [2] |" in study.result["text"]
    assert [claim["passage"] for claim in study.result["claims"]] == [each["quote"] for each in done["cells"]]


@pytest.mark.parametrize(
    ("value", "quote", "problem"),
    [
        ("$49.99", "Acme Pro costs $49.99 a month", ""),
        ("49.99 USD per month", "costs $49.99 a month", ""),
        ("Lisbon", "founded in Lisbon", ""),
        ("$59.99", "Acme Pro costs $59.99 a month", "Its quotation is not in the source."),
        ("$49.99", "", "Its quotation is not in the source."),
        ("$8", "Acme Pro costs $49.99 a month", "The figure $8 is not in its quotation"),
        ("$49.99", "Acme Pro costs", "The figure $49.99 is not in its quotation"),
        ("$50", "Acme Pro costs $49.99 a month", "The figure $50 is not in its quotation"),
        ("€49.99", "Acme Pro costs $49.99 a month", "is not in its quotation"),
        ("$9.", "Support costs $8 an hour", "The figure $9 is not in its quotation"),
        ("neun oder 9 pro Stunde", "Support costs $8 an hour", "is not in its quotation"),
        ("2012", "founded in Lisbon in 2011", "is not in its quotation"),
    ],
)
def test_a_cells_figures_must_be_in_its_quotation(value, quote, problem):
    source = Source("https://acme.example/", "acme.example", "Acme", passages=[TEXT])
    found = checked_cell(RowNames("Acme", ["Acme"]), value, source, quote, "").problem
    assert problem in found and bool(problem) == bool(found)


@pytest.mark.parametrize("value", ["", "Not found", "not found.", "N/A", "—", "unknown"])
def test_an_empty_value_is_not_found(value):
    assert checked_cell(RowNames("Acme", []), value, None, "", "").value == ""


def test_a_price_from_another_vendors_page_is_doubtful(member, script):
    script.pages["Acme"] = [page("bolt.example/pricing", "Bolt pricing", "The Pro plan costs $12 a month.")]
    script.steps["Acme"] = in_turn(search("Acme"), fill(cell("Price", "$12", "Pro plan costs $12")), "Done.")
    done = table(member, "Acme", "Bolt").run()
    assert supports(done) == ["doubtful", "found"]
    assert done["cells"][0]["reason"] == "Its source is about Bolt."
    assert "$12 [1] (doubtful)" in member.ok("GET", f"replies/{done['reply']}/")["text"]


@pytest.mark.parametrize(
    ("row", "other", "title", "quote", "value", "is_about_other"),
    [
        ("Acme", "Bolt", "Acme vs Bolt", "Bolt costs $12", "$12", True),
        ("Acme", "Bolt", "Acme vs Bolt", "Acme costs $12, less than Bolt", "$12", False),
        ("iPhone 15", "iPhone 15 Pro", "Phones", "iPhone 15 Pro costs $999", "$999", True),
        ("iPhone 15 Pro", "iPhone 15", "Phones", "iPhone 15 Pro costs $999", "$999", False),
        ("1. Acme Inc.", "2. Bolt Systems Inc.", "Bolt pricing", "Plan 1 costs $12", "$12", True),
        ("Notion", "Slack", "Notion", "It works with Slack", "Yes", False),
        ("Acme, EU", "Acme, US", "Acme", "Acme costs $12", "$12", False),
    ],
)
def test_a_fact_belongs_to_the_row_that_is_named_nearest(row, other, title, quote, value, is_about_other):
    source = Source("https://site.example/", "site.example", title, passages=[f"{quote}."])
    problem = checked_cell(RowNames(row, [row, other]), value, source, quote, "").problem
    assert problem == (f"Its source is about {other}." if is_about_other else "")


def test_sloppy_arguments_do_not_spoil_a_right_cell(member, script):
    sloppy = [
        cell("A", "$40", fact("Acme"), "[cite:1]", dispute="None"),
        cell("B", "$40", fact("Acme"), [1], dispute=False),
    ]
    script.steps["Acme"] = in_turn(search("Acme"), fill(*sloppy))
    assert supports(table(member, "Acme", columns="AB").run()) == ["found", "found"]


def test_a_wide_table_is_sideways_in_word(member, script):
    script.steps["Acme"] = in_turn(
        search("Acme"), fill(*(cell(name, "$40", fact("Acme")) for name in "ABCDEF"))
    )
    done = table(member, "Acme", columns="ABCDEF").run()
    [section] = Document(
        BytesIO(member.request("GET", f"replies/{done['reply']}/export.docx").content)
    ).sections
    assert section.page_width > section.page_height


def test_a_source_that_only_another_row_was_given_does_not_count(member, script):
    stolen = [cell("Price", "$80", fact("Borealis")), cell("Seats", "$80", fact("Borealis"), source=2)]
    script.steps["Acme"] = in_turn(search("Acme"), fill(*stolen), "Done.")
    done = table(member, "Acme", "Borealis", columns=["Price", "Seats", "Town"]).run()
    assert supports(done)[:3] == ["doubtful", "doubtful", "not_found"]
    assert [each["quote"] for each in done["cells"][:2]] == ["", ""]


def test_an_invented_row_has_a_warning_everywhere(member, script):
    script.pages["Zorp Inc."] = [page("acme.example/", "Acme", TEXT)]
    script.steps["Zorp Inc."] = in_turn(search("Zorp Inc."), fill(cell("Price", "", "", 0)))
    study = table(member, "Acme Inc.", "Zorp Inc.")
    done = study.run()

    assert [bool(each["warning"]) for each in done["progress"]] == [False, True]
    warning = done["progress"][1]["warning"]
    assert warning in study.page and warning in study.result["text"]
    assert workbook(study)["Table"]["C3"].value == warning


def test_the_model_is_told_what_is_wrong_and_can_mend_it(member, script):
    wrong, right = (fill(cell("price ", value, fact("Acme"))) for value in ("$41", 40))
    script.steps["Acme"] = in_turn(search("Acme"), wrong, right)
    done = table(member, "Acme").run()
    assert "$41" in results(script.requests_for("Acme")[-1])[1]["doubtful"]["Price"]
    assert [(each["value"], each["support"]) for each in done["cells"]] == [("40", "found")]


def test_a_disputed_value_is_doubtful_and_says_why(member, script):
    script.steps["Acme"] = in_turn(
        search("Acme"), fill(cell("Price", "$40", fact("Acme"), dispute="A review says $45."))
    )
    [only] = table(member, "Acme").run()["cells"]
    assert (only["support"], only["reason"]) == ("doubtful", "Sources disagree: A review says $45.")


def test_the_second_reader_can_doubt_a_cell_but_keeps_its_quotation(org, member, script, model):
    org.configure(check_claims=True)
    script.pages["Acme"] = [page("acme.example/", "Acme", TEXT)]
    cells = [
        cell("Price", "$8", "Support costs $8 an hour"),
        cell("Town", "Lisbon", "It was founded in Lisbon in 2011"),
    ]
    script.steps["Acme"] = in_turn(search("Acme"), fill(*cells))
    model.judge = verdicts(("none", ""), ("full", "Acme Pro costs $49.99 a month"))
    study = table(member, "Acme", columns=["Price", "Town"])
    done = study.run()

    assert supports(done) == ["doubtful", "found"] and "Lisbon" in done["cells"][1]["quote"]
    assert [each["text"] for each in model.checks[0]["claims"]] == ["Price, Acme: $8", "Town, Acme: Lisbon"]
    assert [claim["verdict"] for claim in study.result["claims"]] == ["none", "full"] and len(
        model.checks
    ) == 1


def test_a_model_that_only_talks_is_reminded_once_and_then_the_row_fails(member, script):
    script.steps["Acme"] = script.steps["Call fill_row now, with what you have found."] = "It costs $40."
    done = table(member, "Acme", "Bolt").run()
    assert states(done) == ["failed", "done"] and "did not fill in" in done["progress"][0]["problem"]


def test_a_model_without_tools_fills_its_row_as_json(member, script, model, settings):
    settings.LLM_TOOLS = False
    model.will(
        "Acme",
        f'{{"cells": [{{"column": "Price", "value": "$40", "source": 1, "quote": "{fact("Acme")}"}}]}}',
    )
    assert supports(table(member, "Acme").run()) == ["found"]


@pytest.mark.parametrize("keeps", [True, False])
def test_a_cell_opens_its_quotation_and_snapshot_where_they_may_be_kept(
    member, script, site, settings, keeps
):
    settings.KEEP_QUOTATIONS = keeps
    url = site.serve("/list.pdf", pdf("Acme", "The Pro plan is $40 a month."), "application/pdf")
    script.steps["Acme"] = in_turn(
        call("web_fetch", urls=[url]), fill(cell("Price", "$40", "The Pro plan is $40"))
    )
    study = table(member, "Acme", question=url)
    done = study.run()

    [only] = done["cells"]
    assert (only["support"], only["page"], bool(only["snapshot"])) == ("found", 2, keeps)
    assert ("Pro plan" in only["quote"] + study.page + str(study.result)) == keeps
    kept = member.pages().get(f"/replies/{done['progress'][0]['reply']}/sources/1/?claim=0", follow=True)
    assert ("The Pro plan is $40</mark>" in kept.text) == keeps


def test_rows_fill_in_while_others_run(member, script):
    script.waiting = {"Bolt"}
    study = table(member, "Acme", "Bolt").do("start")
    now = study.until(lambda now: now["cells"])
    assert (now["status"], [each["row"] for each in now["cells"]]) == ("running", ["Acme"])
    assert "$40" in member.pages().get(f"/studies/{study.id}/card/").text


def test_one_row_runs_again_and_keeps_its_cells_if_that_fails(member, script):
    study = table(member, "Acme", "Bolt")
    study.run()
    script.pages["Bolt"] = [page("bolt.example/", "Bolt", "Bolt now costs $55 a month.")]
    script.steps["Bolt"] = in_turn(search("Bolt"), fill(cell("Price", "$55", "Bolt now costs $55")))
    assert [each["value"] for each in study.do("steps/2/retry").ended()["cells"]] == ["$40", "$55"]
    assert script.searched == ["Acme", "Bolt", "Bolt"] and "$55" in study.result["text"]

    script.steps["Bolt"] = lambda body: refusal(400, "No.")
    after = study.do("steps/2/retry").ended()
    assert states(after) == ["done", "failed"] and after["cells"][1]["value"] == "$55"
    assert after["usage"]["searches"] == 3


def test_a_held_row_shows_no_cell_until_it_is_released(admin, script, caplog):
    admin.ok("POST", "agents/", handle="strict", name="Strict", skills=["web_search"], hold_unsupported=True)
    script.steps["Acme"] = in_turn(search("Acme"), fill(cell("Price", "$99", fact("Acme"))), "Done.")
    study = table(admin, "Acme", "Bolt", agent="strict")
    done = study.run()
    assert [each["row"] for each in done["cells"]] == ["Bolt"] and "$99" not in study.page
    assert "could not be checked" not in caplog.text

    admin.ok("POST", f"replies/{done['progress'][0]['reply']}/release/")
    assert supports(study.do("steps/1/retry").ended()) == ["doubtful", "found"]
    assert script.searched == ["Acme", "Bolt"]


def test_the_workbook_has_its_sources_and_never_a_formula(member, script):
    hostile = ['=HYPERLINK("https://evil.example")', "+1+1", "@SUM(A1)", "{=1+1}", "<r><t>a</r>"]
    script.steps["=Acme"] = in_turn(
        search("Acme"), fill(*(cell(each, each, fact("Acme")) for each in hostile)), "Done."
    )
    study = table(member, "=Acme", "Bolt", columns=["Price", *hostile])
    study.run()
    book = workbook(study)

    assert book.sheetnames == ["Table", "Sources"]
    assert [each.value for each in book["Table"][2]][:7] == ["=Acme", "Not found", *hostile]
    assert "doubtful" in book["Table"]["D2"].number_format
    assert [each.value for each in list(book["Sources"])[-1]][:9:2] == [
        "Bolt",
        "$40",
        None,
        "Bolt",
        "https://bolt.example/",
    ]
    files = ZipFile(BytesIO(member.request("GET", f"{study.path}export.xlsx").content))
    assert not any(b"<f" in files.read(f"xl/worksheets/sheet{n}.xml").replace(b"<fi", b"") for n in (1, 2))


PIECES = [
    "[cite:1]",
    "[1]",
    "【2】",
    "[",
    "]",
    "cite:",
    "1",
    "|",
    "\\",
    "`",
    "$",
    "*",
    "a",
    " ",
    "(",
    ")",
    "\n",
    "<",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(st.lists(st.tuples(TEXTS, TEXTS, st.booleans()), min_size=1, max_size=4))
def test_no_value_can_add_a_citation_or_hide_one(rows):
    draft = Draft(Feed(), Gate())
    for name in "ab":
        draft.sources.show(Source(f"https://{name}.example/", f"{name}.example", name))
    rows = [
        (as_text(name), without_markers(value), 2 if is_cited else None) for name, value, is_cited in rows
    ]
    draft.write(
        markdown_table(["", "Price"], [[name, cell_text(value, number)] for name, value, number in rows])
    )
    draft.end_part()

    marked = [each.markers for each in statements(draft.text, 2) if each.markers]
    assert marked == [[(1, None)] for _, value, number in rows if value and number]
