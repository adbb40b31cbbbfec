"""Screening on the way to a provider. What counts as private is in test_screening.py."""

import logging

import pytest

from billing.models import Tally
from tests.fakes.brave import error
from tests.fakes.model import call, search
from tests.people import cited, codes
from tests.websearch.test_privacy import every_row
from websearch.screening import KINDS

TERMS_PAGE = "/admin/private-terms/"
RUN = "the company plans to close its Lyon plant in March and move"
MINUTES = f"Board minutes: {RUN} all production to Porto."


def sent(brave):
    return [request["q"] for request in brave.requests]


@pytest.mark.parametrize(
    ("kind", "label", "private"),
    [
        ("email", "", "quentin@firm.example"),
        ("phone", "", "+44 20 7946 0958"),
        ("card", "", "4111 1111 1111 1111"),
        ("bank", "", "DE89370400440532013000"),
        ("national_id", "", "RSSMRA85T10A562S"),
        ("secret", "", "ghp_" + "a1B2" * 9),
        ("birth_date", "DOB ", "04/12/1985"),
        ("reference", "invoice ", "RE-77120"),
    ],
)
def test_detail_is_named_by_kind_and_kept_nowhere(org, member, model, brave, caplog, kind, label, private):
    caplog.set_level(logging.DEBUG)
    org.configure(keep_queries=True)
    query = f"refund {label}{private} rules"
    model.will(search(query))

    events = list(member.events(member.send()))
    direct = member.ok("POST", "search/", query=query)

    notice = {"code": "query_screened", "detail": f"Removed from the search: {KINDS[kind]}."}
    assert sent(brave) == [f"refund {label}rules"] * 2
    assert events[-1][2]["notices"] == model.tool_results[0]["notices"] == direct["notices"] == [notice]
    for place in (events, direct, caplog.text, list(every_row())):
        assert private not in str(place)
    with org.scope():
        assert list(Tally.objects.filter(kind=Tally.SCREENED).values_list("key", "count")) == [(kind, 2)]


def test_nothing_left_means_no_search_and_no_cost(org, member, model, brave):
    model.will(search("quentin@firm.example"), "I could not search.")

    reply = member.ask()
    direct = member.request("POST", "search/", query="quentin@firm.example")

    assert codes(reply) == [model.tool_results[0]["error"]] == [direct.json()["code"]] == ["query_screened"]
    assert (direct.status_code, brave.requests, org.used) == (422, [], 0)


@pytest.mark.parametrize("code", ["provider_error", "monthly_limit", "not_configured"])
def test_removal_is_told_even_if_the_search_then_fails(org, member, model, brave, settings, code):
    brave.otherwise = lambda _: error(422, "VALIDATION")
    if code == "monthly_limit":
        org.set_plan(allowance=0)
    if code == "not_configured":
        settings.BRAVE_API_KEY = ""
    model.will(search("refund quentin@firm.example"), "I could not search.")

    assert codes(member.ask()) == [code, "query_screened"]
    assert model.tool_results[0]["error"] == code and KINDS["email"] in model.tool_results[0]["detail"]


def test_removal_is_told_when_no_site_could_pass(org, member, model, brave):
    org.configure(allowed_domains=["a.example"])
    model.will(search("refund quentin@firm.example", only_domains=["b.example"]), "Nothing.")

    assert (codes(member.ask()), brave.requests) == (["query_screened"], [])


def test_private_terms_are_the_organizations_own(org, new_org, member, brave):
    org.configure(private_terms=["Project Falcon"])
    other = new_org()
    other.configure(enabled=True)

    for person in (member, other.admin):
        person.ok("POST", "search/", query="project-falcon budget")

    assert sent(brave) == ["budget", "project-falcon budget"]


def test_private_site_in_the_models_allow_list_is_applied_but_not_sent(org, member, model, brave):
    org.configure(private_terms=["Falcon"])
    brave.will(["b.example/tea", "falcon.example/tea"])
    model.will(search("tea", only_domains=["falcon.example", "a.example"]))

    reply = member.ask()

    assert "falcon" not in str(brave.requests) and "a.example" in str(brave.requests)
    assert (codes(reply), cited(reply)) == (["query_screened"], ["falcon.example/tea"])


def test_twelve_words_from_a_file_go_and_eleven_stay(admin, model, brave):
    admin.ok("POST", "agents/", handle="clerk", name="Clerk", skills=["web_search", "files"])
    project = admin.ok("POST", "projects/", name="Board", agents=["clerk"])["id"]
    admin.ok("PUT", f"projects/{project}/files/minutes.md", content=MINUTES)
    eleven = RUN.removesuffix(" move")
    model.will(call("read_file", path="minutes.md"), search(f"severance {RUN}"), search(eleven))

    reply = admin.ask("@clerk what do we owe?", admin.conversation(project=project))

    assert sent(brave) == ["severance", eleven]
    assert KINDS["copied_text"] in reply["notices"][0]["detail"]


@pytest.mark.parametrize("searcher", ["itself", "its helper", "its caller"])
def test_twelve_words_from_knowledge_go_whoever_searches(admin, model, brave, searcher):
    admin.ok("POST", "agents/", handle="clerk", name="Clerk", skills=["web_search"], helpers=["researcher"])
    admin.ok("POST", "agents/clerk/knowledge/", title="Minutes", text=MINUTES)
    admin.ok("POST", "agents/", handle="lead", name="Lead", skills=["web_search"], helpers=["clerk"])
    if searcher == "its helper":
        model.will(call("ask_agent", handle="researcher", question=MINUTES))
    if searcher == "its caller":
        model.will(call("ask_agent", handle="clerk", question="The Lyon plant?"), MINUTES)
    model.will(search(f"severance {RUN}"))

    reply = admin.ask(f"@{'lead' if searcher == 'its caller' else 'clerk'} what of the Lyon plant?")

    assert (sent(brave), codes(reply)) == (["severance"], ["query_screened"])


def test_agent_is_told_to_keep_details_out(member, model):
    member.ask()

    assert "leave confidential details out" in model.requests[0]["messages"][0]["content"]


def test_admin_saves_terms_and_one_with_a_comma_stays_whole(org, admin):
    org.configure(private_terms=["Acme, Inc."])

    admin.pages().post(TERMS_PAGE, {"private_terms": "Acme, Inc.\r\nFalcon\r\nOsprey\r\n\r\nfalcon"})

    assert admin.ok("GET", "web-search/")["private_terms"] == ["Acme, Inc.", "falcon", "Osprey"]


def test_bad_term_is_named_and_nothing_is_saved(admin):
    shown = admin.pages().post(TERMS_PAGE, {"private_terms": "Falcon\n???"}).text

    assert "Not a term: ???" in shown and admin.ok("GET", "web-search/")["private_terms"] == []


def test_testing_a_query_sends_nothing_and_keeps_nothing(org, admin, brave):
    org.configure(private_terms=["Falcon"])

    shown = admin.pages().post(TERMS_PAGE, {"query": "Falcon Kestrel quentin@firm.example merger"}).text

    assert "Removed: an e-mail address, a private term." in shown and ">Kestrel merger<" in shown
    assert "Names that are not listed above pass" in shown
    assert brave.requests == [] and "Kestrel" not in str(list(every_row()))
    assert admin.ok("GET", "web-search/")["private_terms"] == ["Falcon"]


@pytest.mark.parametrize("role", ["member", "author"])
def test_only_admins_see_or_change_the_terms(org, role):
    org.configure(private_terms=["Falcon"])
    person = org.add(role)

    person.pages().post(TERMS_PAGE, {"private_terms": "Osprey"})

    assert "Falcon" not in person.pages().get(TERMS_PAGE).text + person.request("GET", "web-search/").text
    assert org.admin.ok("GET", "web-search/")["private_terms"] == ["Falcon"]


SIGNED_TERMS = ["Initech, Inc.", "C++", "C#", ".NET", "AT&T", "Notepad++", "Yahoo!", "Procter & Gamble"]


def test_b8_a_part_of_a_private_term_stays(org, member, brave):
    org.configure(private_terms=SIGNED_TERMS)
    queries = [
        "Globex, Inc. vitamin C",
        "net income of example.net",
        "jobs at T-Mobile",
        "notepad for ASP.NET",
    ]

    answers = [member.ok("POST", "search/", query=query) for query in queries]

    assert sent(brave) == queries and not any("notices" in answer for answer in answers)


@pytest.mark.parametrize(
    "written",
    [*SIGNED_TERMS, "initech inc", "c++'s", "Ｃ＃", "(.net)", "at & t", "yahoo", "procter gamble"],
)
def test_b8_a_private_term_goes_whole_with_its_signs(org, member, brave, written):
    org.configure(private_terms=SIGNED_TERMS)

    member.ok("POST", "search/", query=f"plan C for {written} budget")

    assert sent(brave) == ["plan C for budget"]
