"""Finding the answer anywhere in a long page."""

import json
from random import Random

import pytest

from tests.fakes.brave import page
from tests.fakes.files import pdf
from tests.fakes.model import call, search

FILLER = "The harbour was quiet, and nothing of note happened on the water that day. "
FEE = "The mooring fee is 450 euros a season."


def fetch(url, **more):
    return call("web_fetch", urls=[url], **more)


def report(facts, pages=160):
    return "\f".join(f"{FILLER * 6}\n{facts.get(number, '')}" for number in range(1, pages + 1))


def sections(**bodies):
    parts = "".join(
        f'<h2 id="{name}">{name.title()}</h2>'
        + "".join(f"<p>{n} of {name}. {FILLER * 4}</p>" for n in range(40))
        + body
        for name, body in bodies.items()
    )
    return f"<html><title>Rules</title><body><main>{parts}</main></body></html>"


@pytest.fixture
def url(site):
    return site.serve("/report", report({41: FEE, 58: "The mooring fee rises in May."}), "text/plain")


@pytest.fixture
def read(admin, model):
    def told(url, question="", **more):
        model.will(fetch(url, **more), "Done.")
        told.reply = admin.ask(f"@researcher {question} {url}")
        outcome = model.tool_results[0]
        return outcome["results"][0] if outcome.get("results") else outcome

    return told


def labels(result):
    return [passage.partition("]")[0][1:] for passage in result["passages"]]


def test_find_gives_the_best_passages_in_reading_order_and_says_what_was_read(admin, url, read):
    result = read(url, find="mooring fee rises")

    assert labels(result) == ["p. 41", "p. 58"] and FEE in result["passages"][0]
    assert result["length"] == "160 pages" and "rest of the document" in result["left_out"]
    assert "Read pages 41 and 58 of 160" in admin.page_of(read.reply)


@pytest.mark.parametrize(
    "pages, given",
    [
        ("41", [41]),
        (41, [41]),
        ("41-43", [41, 42, 43]),
        ("pp. 58, 41", [41, 58]),
        ([2, 1], [1, 2]),
        ("159-999999999", [159, 160]),
    ],
)
def test_pages_gives_those_pages(url, read, pages, given):
    assert labels(read(url, pages=pages)) == [f"p. {number}" for number in given]


def test_page_that_is_not_there_is_named(url, read):
    assert read(url, pages="161")["failed"][0]["reason"] == "The document has only 160 pages."
    assert read(url, pages="the last")["error"] == "invalid_arguments"


def test_more_pages_than_a_call_holds_are_named(url, read, settings):
    settings.LLM_CONTEXT_TOKENS = 200_000

    assert "could not also hold pages 89 to 160" in read(url, pages="1-160")["left_out"]


def test_find_that_matches_nothing_says_so(url, read):
    assert "Nothing matches" in read(url, find="zeppelin")["left_out"]


def test_long_page_comes_as_its_outline_its_start_and_what_matches_the_question(site, read):
    result = read(
        site.serve("/a", sections(boats="", pets="", fees=f"<p>{FEE}</p>")), "what is the mooring fee?"
    )

    given = " ".join(result["passages"])
    assert [line.partition(" (")[0] for line in result["outline"]] == ["Boats", "Pets", "Fees"]
    assert "0 of boats" in given and FEE in given and len(given) < 9000
    assert labels(result)[-1].endswith(": Fees")


def test_g7_typed_fragment_gives_that_section(site, admin, model):
    url = site.serve("/a", sections(boats="", fees="", pets=""))
    model.will(fetch(url), "Done [cite:1].")

    reply = admin.ask(f"@researcher read {url}#pets")

    assert "0 of pets" in json.dumps(model.tool_results) and reply["sources"][0]["url"] == f"{url}#pets"


def test_typed_page_number_gives_that_page(url, read):
    assert "p. 41" in labels(read(f"{url}#page=41"))


def test_g14_row_comes_with_its_heading(site, read):
    rows = "".join(f"Berth {n},{n * 7},Owner{n}\n" for n in range(2000))

    (passage,) = read(site.serve("/a.csv", f"Berth,Fee,Holder\n{rows}", "text/csv"), find="Owner150")[
        "passages"
    ]

    assert "| Berth | Fee | Holder |" in passage and "| Berth 150 | 1050 | Owner150 |" in passage


def test_document_is_downloaded_once_for_a_message_and_find_stays_on_the_server(org, site, url, model):
    org.admin.ok("POST", "agents/", handle="second", name="Second", skills=["web_fetch"])
    again = [fetch(url, find="zzsecret mooring"), fetch(url, pages="41")]
    model.will(again, *[fetch(url, pages=str(n)) for n in range(1, 10)], "Done.", again, "Done.")
    conversation = org.admin.conversation()

    reply = org.admin.ask(f"@researcher @second {url}", conversation)
    org.admin.wait(
        org.admin.ok("GET", f"conversations/{conversation}/messages/")["results"][0]["replies"][1]["id"]
    )

    assert [str(request.rel_url) for request in site.requests] == ["/report"]
    assert all(result["results"] for result in model.tool_results)
    assert "zzsecret" not in org.admin.page_of(reply)


def test_page_that_one_agent_read_is_refused_to_one_whose_lists_exclude_it(admin, url, model):
    admin.ok("POST", "agents/", handle="strict", name="S", skills=["web_fetch"], only_domains=["a.example"])
    model.will(fetch(url), "Done.", fetch(url), "Done.")
    conversation = admin.conversation()

    admin.ask(f"@researcher @strict {url}", conversation)
    admin.wait(admin.ok("GET", f"conversations/{conversation}/messages/")["results"][0]["replies"][1]["id"])

    assert (
        model.tool_results[0]["results"] == []
        and "site rules" in model.tool_results[0]["failed"][0]["reason"]
    )


def test_citation_names_its_page_and_opens_there(admin, url, model):
    model.will(fetch(url, find="mooring"), f"{FEE[:-1]} [cite:1, p. 41]. It rises in May [cite:1, p. 99].")

    reply = admin.ask(f"@researcher {url}")

    assert reply["text"] == f"{FEE[:-1]} [1] (p. 41). It rises in May [1]."
    assert [claim["page"] for claim in reply["claims"]] == [41, 58] == reply["sources"][0]["pages"]
    assert f'href="{url}#page=41"' in reply["html"] and f'href="{url}#page=58"' in reply["html"]


def test_claim_is_checked_only_against_what_the_model_was_given(admin, url, model):
    model.will(fetch(url, pages="1"), f"{FEE[:-1]} [cite:1].")

    assert admin.ask(f"@researcher {url}")["claims"][0]["support"] == "doubtful"


def test_g11_pages_without_text_are_named_to_the_model_and_the_reader(admin, site, read):
    result = read(site.serve("/a", pdf("Cover", "", "", ""), "application/pdf"))

    assert "2 to 4" in result["unreadable"] and result["unreadable"] in admin.page_of(read.reply)


@pytest.mark.parametrize("seed", range(3))
def test_twelve_prices_fit_after_ten_searches(admin, site, brave, model, seed):
    random, urls = Random(seed), []
    for number in range(12):
        lines = [f"{n}. {FILLER * 5}" for n in range(100)]
        lines.insert(random.randrange(100), f"The price is ${number + 100}.50 a seat.")
        urls.append(site.serve(f"/{number}", "\n".join(lines), "text/plain"))
    brave.otherwise = lambda body: [page(f"{body['q']}{n}.example/", text=FILLER * 40) for n in range(5)]
    reads = [call("web_fetch", urls=urls[start : start + 5], find="price") for start in (0, 5, 10)]
    model.will(*(search(f"tea{n}") for n in range(10)), *reads, "Done.")

    admin.ask(f"@researcher compare {' '.join(urls)}")

    assert all(f"${number + 100}.50" in json.dumps(model.tool_results) for number in range(12))


@pytest.mark.parametrize(
    "typed",
    [
        "read “{}” please",
        "lis «{}»",
        "„{}“",
        "‘{}’",
        "{}…",
        "请读{}的内容",
        "{}？",
        "{}—and tell me",
        "{}\u200f",
    ],
)
def test_g8_address_next_to_other_writing_is_read(admin, url, model, typed):
    model.will(fetch(url), "Done.")

    admin.ask("@researcher " + typed.format(url))

    assert model.tool_results[0]["results"]


def test_model_is_told_how_many_searches_are_left(admin, model):
    model.will(search(), search(), "Done.")

    admin.ask()

    assert "at most 10 searches" in model.requests[0]["messages"][0]["content"]
    assert [result["searches_left"] for result in model.tool_results] == [9, 8]


@pytest.mark.parametrize(
    "question, arguments, sent",
    [
        ("Tee?", {"query": "Teepreis", "language": "de-CH"}, "de"),
        ("Tea?", {"query": "お茶の値段", "language": "klingon"}, "jp"),
        ("Wie hoch ist die Liegegebühr in Kiel?", {"query": "Liegegebühr Kiel"}, "de"),
        ("Wie hoch ist die Liegegebühr in Kiel?", {"query": "mooring fees Kiel"}, "en"),
        ("Wie hoch ist der Mindestlohn?", {"query": "Mindestlohn Höhe 2027"}, "de"),
        ("Luz?", {"query": "precio de la luz en España"}, "es"),
        ("Ціна?", {"query": "Скільки коштує проїзд у Києві"}, "uk"),
        ("Who?", {"query": "Oscar de la Renta"}, "en"),
    ],
)
def test_search_is_made_in_its_language(admin, model, brave, question, arguments, sent):
    model.will(search(**arguments), "Done.")

    admin.ask(f"@researcher {question}")

    assert brave.requests[0].get("search_lang") == sent
