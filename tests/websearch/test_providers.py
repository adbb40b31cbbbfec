"""Every provider through the same cases, then what is particular to each. All run against fakes."""

import json
import secrets

import pytest
from aiohttp import web

from billing.models import Tally
from tests.fakes import brave as fake_brave
from tests.fakes.brave import page
from tests.fakes.model import search
from tests.fakes.providers import KEY, FakeOpenAI, FakeSearXNG, FakeTavily, openai_error, prose, tavily_error
from tests.people import cited, codes
from websearch.providers import PROVIDERS, openai, searxng, tavily
from websearch.providers.base import ProviderError, Query
from websearch.providers.http import ProviderResponse
from websearch.search import apply_rules
from websearch.sites import Rules

ALL = ["brave", "tavily", "openai", "searxng"]
GOOD, OTHER, SPAM = page("good.example/y"), page("other.example/z"), page("spam.example/x")


@pytest.fixture(scope="module")
def others():
    return {"tavily": FakeTavily().start(), "openai": FakeOpenAI().start(), "searxng": FakeSearXNG().start()}


@pytest.fixture
def provider(slug, org, brave, others, settings):
    """The fake of the provider `slug`, which the organization has agreed to."""
    org.configure(provider=slug, enabled=True)
    if slug == "brave":
        return brave
    others[slug].reset()
    setattr(settings, PROVIDERS[slug].url_setting, others[slug].url)
    if PROVIDERS[slug].key_setting:
        setattr(settings, PROVIDERS[slug].key_setting, f"{KEY}-{secrets.token_hex(4)}")
    return others[slug]


def find(org, query="tea"):
    return org.admin.request("POST", "search/", query=query).json()


def told_to_admin(org):
    with org.scope():
        return " ".join(Tally.objects.values_list("key", flat=True))


@pytest.mark.parametrize("slug", ALL)
class TestContract:
    def test_results_arrive_as_plain_text_and_cost_one_search(self, org, provider):
        provider.will([page("a.example/tea", "Tea\0 &amp; cake", "It is <b>hot</b>."), "b.example/tea"])

        first, second = find(org)["results"]

        assert (first["url"], first["title"]) == ("https://a.example/tea", "Tea & cake")
        assert (first["passages"], second["site"], org.used) == (["It is hot."], "b.example", 1)

    def test_nothing_found_is_not_a_failure(self, org, provider):
        provider.will([])

        assert find(org) == {"results": [], "removed": 0}

    def test_f2_a_blocked_site_reaches_neither_model_nor_provider(self, org, provider, model):
        org.configure(blocked_domains=["spam.example"])
        provider.will([page("spam.example/x", text="Buy pills."), GOOD])

        reply = org.admin.ask()

        assert (cited(reply), model.tool_results[0]["removed"]) == (["good.example/y"], 1)
        seen = json.dumps([model.requests, provider.requests, reply])
        assert "spam.example" not in seen and "pills" not in seen

    def test_the_allow_list_is_sent_and_applied_again(self, org, provider):
        org.configure(allowed_domains=["good.example", "docs.example"])
        provider.will([OTHER, GOOD])

        assert [result["site"] for result in find(org)["results"]] == ["good.example"]
        assert all(site in str(provider.requests) for site in ("good.example", "docs.example"))

    def test_a_long_allow_list_is_sent_whole_or_not_at_all(self, org, provider):
        org.configure(allowed_domains=[f"s{n}.example" for n in range(301)])
        provider.will([OTHER, "s300.example/a"])

        assert [result["site"] for result in find(org)["results"]] == ["s300.example"]
        assert str(provider.requests).count(".example") in (0, 301)

    def test_f11_a_long_query_is_shortened(self, org, provider, model):
        model.will(search("camellias " * 45))

        reply = org.admin.ask()

        assert (reply["status"], codes(reply), cited(reply)) == ("done", [], ["a.example/tea"])
        assert str(provider.requests).count("camellias") == 40

    def test_a_rate_limit_is_waited_out_at_no_extra_cost(self, org, provider):
        provider.will(web.Response(status=429, headers={"Retry-After": "1"}))

        assert (len(find(org)["results"]), len(provider.requests), org.used) == (2, 2, 1)

    @pytest.mark.parametrize(
        ("status", "text"), [(500, "<h1>Oops</h1>"), (200, "<h1>Oops</h1>"), (200, '{"Oops":1}'), (307, "")]
    )
    def test_a_broken_answer_is_a_failure_that_costs_nothing(self, org, provider, status, text):
        provider.will(web.Response(status=status, text=text, headers={"Location": provider.url}))

        answer = find(org)

        assert (answer["code"], org.used, len(provider.requests)) == ("provider_error", 0, 1)
        assert "Oops" not in answer["detail"] + told_to_admin(org)

    def test_nothing_is_sent_until_it_is_set_up(self, org, provider, slug, settings):
        setattr(settings, PROVIDERS[slug].key_setting or PROVIDERS[slug].url_setting, "")

        assert (find(org)["code"], provider.requests, org.used) == ("not_configured", [], 0)


@pytest.mark.parametrize("slug", ["brave", "tavily", "openai"])
def test_a_wrong_key_is_named(org, provider, slug, settings):
    setattr(settings, PROVIDERS[slug].key_setting, "wrong")

    assert find(org)["code"] == "invalid_key"


@pytest.mark.parametrize(
    ("slug", "refusal"),
    [
        ("brave", lambda: fake_brave.error(429, "QUOTA_LIMITED")),
        ("tavily", lambda: tavily_error(432)),
        ("tavily", lambda: tavily_error(433)),
        ("openai", lambda: openai_error(429, "insufficient_quota")),
        ("openai", lambda: openai_error(429, "project_spend_limit_exceeded")),
    ],
)
def test_a_spent_quota_is_not_tried_again(org, provider, refusal):
    provider.will(refusal())

    assert (find(org)["code"], len(provider.requests)) == ("provider_quota", 1)


@pytest.mark.parametrize(
    ("slug", "words"),
    [
        ("brave", ['"freshness": "pw"', '"news"']),
        ("tavily", ['"time_range": "week"', '"topic": "news"']),
        ("openai", ["past week", "news reports", '"store": false', '"tool_choice": "required"']),
        ("searxng", ['"time_range": "week"', '"categories": "news"']),
    ],
)
def test_topic_and_time_window_are_passed_on(org, provider, model, words):
    model.will(search(topic="news", time_range="week"))

    org.admin.ask()

    assert [each for each in words if each not in json.dumps(provider.requests)] == []


def test_depth_is_passed_on():
    deep = Query("tea", count=5, depth="advanced")

    assert tavily._request(deep)["search_depth"] == "advanced"
    assert openai._request(deep)["tools"][0]["search_context_size"] == "high"


def test_openais_default_model_searches_at_low_effort():
    request = openai._request(Query("tea", count=5))

    assert (request["model"], request["reasoning"]) == ("gpt-6-luna", {"effort": "low"})


@pytest.mark.parametrize("slug", ["tavily", "openai"])
def test_a_list_with_a_bare_ending_is_applied_only_here(org, provider):
    org.configure(allowed_domains=["example", "docs.test"])

    assert len(find(org)["results"]) == 2
    assert "docs.test" not in str(provider.requests)


@pytest.mark.parametrize("slug", ["searxng"])
class TestSearXNG:
    def test_f12_json_output_off_is_a_failure_with_its_cure(self, org, provider, model):
        provider.will(web.Response(status=403, text="<h1>Forbidden</h1>", content_type="text/html"))

        reply = org.admin.ask()

        assert (reply["status"], codes(reply)) == ("done", ["provider_error"])
        assert model.tool_results[0]["error"] == "provider_error"
        assert "Forbidden" not in json.dumps([reply, model.requests])
        assert "search.formats" in told_to_admin(org)

    def test_its_limiter_is_named_and_not_tried_again(self, org, provider):
        provider.will(web.Response(status=429, text="Too Many Requests"))

        assert (find(org)["code"], len(provider.requests)) == ("rate_limited", 1)
        assert "limiter" in told_to_admin(org)

    def test_failed_engines_are_not_nothing_found(self, org, provider):
        provider.will(web.json_response({"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]}))

        assert find(org)["code"] == "provider_error"

    def test_no_word_of_a_query_is_a_command(self, org, provider):
        assert find(org, "!!g css !important :fr <3")["results"]
        assert provider.requests[0]["q"] == '"!!g" css "!important" ":fr" "<3"'


def kept(body):
    """The passages that are left when spam.example is blocked."""
    results, _ = apply_rules(
        openai.read_answer(ProviderResponse(200, {}, body)), Rules(frozenset({"spam.example"}))
    )
    return [passage for result in results for passage in result.passages]


PROSE = {
    "uncited lines": ["Pills.\n\n- **Tea** is hot. (", GOOD, ") Pills.\nPills."],
    "a sentence each": ["Pills. (", SPAM, ") Tea is hot. (", GOOD, ") Pills. (", SPAM, ")"],
    "before the full stop": ["Pills (", SPAM, "). Tea is hot (", GOOD, "). Pills (", SPAM, ")."],
    "cited to both": ["Tea is hot. (", GOOD, ")\nPills. (", GOOD, ", ", SPAM, ")"],
    "in two brackets": ["Tea is hot. (", GOOD, ")\nPills. More. (", GOOD, ") (", SPAM, ")"],
    "around the full stop": ["Tea is hot. (", GOOD, ")\nPills (", GOOD, "). (", SPAM, ")"],
    "on the next line": ["Tea is hot. (", GOOD, ")\nPills. (", GOOD, ")  \n\n(", SPAM, ")"],
    "in one sentence": ["Tea is hot. (", GOOD, ")\nPills, say ", GOOD, " and ", SPAM, "."],
    "after its link": ["As ", SPAM, " says, pills. Tea is hot. (", GOOD, ")"],
    "opened by its link": ["Tea is hot. (", GOOD, ")\nSo. ", SPAM, " Sells pills. (", GOOD, ")"],
    "between two citations": ["Pills. (", SPAM, ") More pills. Tea is hot. (", GOOD, ")"],
    "a link with no citation": ["Tea is hot. (", GOOD, ")\n[It](http://spam.example) cures (", GOOD, ")"],
    "wide characters": ["🍵🍵🍵薬です。(", SPAM, ")Tea is hot. (", GOOD, ")"],
}


@pytest.mark.parametrize("case", PROSE)
def test_openai_keeps_only_text_cited_to_allowed_sources_alone(case):
    assert kept(prose(*PROSE[case])) == ["Tea is hot."]


def test_openai_gives_shared_text_to_each_allowed_source():
    assert kept(prose("Tea is hot. It is wet. (", GOOD, ", ", OTHER, ")")) == ["Tea is hot. It is wet."] * 2


@pytest.mark.parametrize(
    "body",
    [
        prose("Tea. (", GOOD, ")") | {"status": "incomplete"},
        prose("Tea. " * 10_000, GOOD),
        {"status": "completed", "output": prose("From memory.")["output"][1:]},
    ],
    ids=["cut short", "endless", "no search"],
)
def test_openai_prose_that_cannot_be_trusted_is_a_failure(body):
    with pytest.raises(ProviderError, match="provider_error"):
        kept(body)


READERS = {"tavily": tavily, "openai_web_search": openai, "searxng": searxng}
RECORDED = {
    "tavily/search_basic": (200, 5),
    "tavily/search_include_domains": (200, 5),
    "tavily/extract_basic": (200, 1),
    "tavily/error_400_extract_invalid_url": (400, "provider_error"),
    "tavily/error_401_invalid_key": (401, "invalid_key"),
    "openai_web_search/sources_and_citations": (200, 7),
    "openai_web_search/allowed_domains_no_citations": (200, 0),
    "openai_web_search/source_without_url": (200, 0),
    "openai_web_search/error_401_invalid_key": (401, "invalid_key"),
    "openai_web_search/error_insufficient_quota": (429, "provider_quota"),
    "searxng/search_with_unresponsive_engines": (200, 6),
}


@pytest.mark.shared_data
def test_every_recorded_body_is_read(shared_data):
    read = {}
    for folder, reader in READERS.items():
        for path in (shared_data / "recorded" / folder).iterdir():
            name = f"{folder}/{path.stem}"
            status = RECORDED[name][0]
            try:
                hits = reader.read_answer(ProviderResponse(status, {}, json.loads(path.read_bytes())))
            except ProviderError as error:
                read[name] = (status, error.code)
            else:
                results, removed = apply_rules(hits, Rules())
                assert not removed and all(r.passages and "utm_source" not in r.url for r in results)
                read[name] = (status, len(results))

    assert read == RECORDED
