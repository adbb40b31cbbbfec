import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.addresses import parse_address
from websearch.providers.base import Hit
from websearch.search import apply_rules
from websearch.sites import NotASite, Rules, clean_site, clean_sites

hosts = st.lists(st.sampled_from(["a", "b", "ab", "a-b"]), max_size=3).map(
    lambda labels: ".".join([*labels, "example"])
)
lists = st.lists(hosts, max_size=4)


def under(host, entries):
    return any(host == entry or host.endswith(f".{entry}") for entry in entries)


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("https://Example.com/", "example.com"),
        ("*.example.com", "example.com"),
        ("www.example.com", "example.com"),
        ("*://*.example.com/*", "example.com"),
        (" example.com. ", "example.com"),
        ("www.gov.uk", "www.gov.uk"),
        (".gov", "gov"),
        ("*.gov", "gov"),
        ("gov", "gov"),
        ("ac.uk", "ac.uk"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("ｅxample。com", "example.com"),
    ],
)
def test_typed_site_is_cleaned(typed, entry):
    assert clean_site(typed) == entry


@pytest.mark.parametrize(
    "typed",
    [
        *("example.com:8080", "192.0.2.1", "0xc0000201", "[2001:db8::1]", "localhost", "exa*mple.com", "*"),
        *(
            "me@example.com",
            "a b.example",
            "a..example",
            "a.example,b.example",
            "intranet",
            "ftp://a.example",
        ),
        *("a\x00.example", "\ud800.example", "a" * 64 + ".example", "a.example\nb.example"),
    ],
    ids=ascii,
)
def test_what_is_no_site_name_is_refused(typed):
    with pytest.raises(NotASite, match=r"^Not a site name: "):
        clean_site(typed)


def test_path_is_refused_with_the_whole_site_on_offer():
    with pytest.raises(NotASite) as refused:
        clean_site("www.example.com/blog")

    assert refused.value.suggestion == "example.com"


def test_blanks_and_repeats_are_dropped():
    assert clean_sites(["b.example", " ", "WWW.B.example", "a.example"]) == (["b.example", "a.example"], [])


@given(st.lists(st.sampled_from([*"aÉß.*/:@ -。%", "www.", ".com", "gov.uk", "https://"])).map("".join))
def test_cleaning_twice_changes_nothing(typed):
    sites, _ = clean_sites([typed])

    assert clean_sites(sites) == (sites, [])


@given(hosts, lists, lists, lists, lists)
def test_host_passes_if_no_block_and_every_allow_list_covers_it(host, only, never, only_too, never_too):
    rules = Rules().narrowed(only=only, never=never) & Rules().narrowed(only=only_too, never=never_too)

    allowed = all(under(host, each) for each in (only, only_too) if each)
    assert rules.allows(host) == (allowed and not under(host, never + never_too))


@given(hosts, lists.filter(bool), lists)
def test_providers_list_covers_just_what_the_allow_lists_do(host, only, only_too):
    rules = Rules().narrowed(only=only).narrowed(only=only_too)

    assert under(host, rules.common_sites()) == rules.allows(host)


@given(
    hosts,
    st.sampled_from(
        [str, str.upper, lambda host: host.replace(".", "。"), lambda host: host.replace("e", "%65")]
    ),
    st.sampled_from(
        ["https://{}/", "http://{}.:81", "https://good.test@{}", "https://{}\\@good.test", " http:{}#"]
    ),
)
def test_no_spelling_of_a_blocked_host_passes(host, spell, shape):
    hit = Hit(shape.format(spell(host)), "Title", ())

    assert apply_rules([hit], Rules().narrowed(never=[host])) == ([], 1)
    assert [result.site for result in apply_rules([hit], Rules())[0]] == [host]


def cases(path):
    return [case for case in json.loads(path.read_text()) if isinstance(case, dict)]


def host_of(url):
    address = parse_address(url)
    return address and address.host


def without_dot(host):
    return host and (host.rstrip(".") or host)


@pytest.mark.shared_data
def test_hosts_agree_with_the_web_platform_tests(shared_data):
    expected = {}
    for case in cases(shared_data / "urls/urltestdata.json"):
        is_web = case.get("protocol") in ("http:", "https:")
        host = without_dot(case["hostname"]) if is_web else None
        if not case["base"] or case["input"].strip().lower().startswith(("http://", "https://")):
            expected[case["input"]] = host
        if "href" in case:
            expected[case["href"]] = host

    assert len(expected) > 800
    assert {url: host_of(url) for url in expected} == expected


@pytest.mark.shared_data
def test_international_hosts_agree_with_the_web_platform_tests(shared_data):
    expected = {
        case["input"]: without_dot(case["output"]) for case in cases(shared_data / "urls/toascii.json")
    }

    assert len(expected) > 80
    assert {name: host_of(f"https://{name}/x") for name in expected} == expected
