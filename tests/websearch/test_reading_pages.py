"""Pages and sitemaps from a fake site. Every name leads to it, so nothing else can be reached."""

import asyncio
import gzip

import pytest
from aiohttp import web

from documents.base import MAX_BYTES, DocumentText, UnreadableDocument
from tests.fakes.files import pdf
from tests.fakes.site import FakeSite, article, sitemap
from websearch.reading import network, pages
from websearch.reading.pages import Page, download, read_page
from websearch.reading.sitemaps import sitemap_addresses
from websearch.sites import Rules

ANY = Rules()


@pytest.fixture(scope="module")
def sites():
    return FakeSite().start(), FakeSite().start()


@pytest.fixture
def looked_up(monkeypatch):
    names = []

    async def resolve(host, port):
        names.append(host)
        return ["127.0.0.1"]

    monkeypatch.setattr(network, "resolve", resolve)
    return names


@pytest.fixture
def site(sites, settings, looked_up):
    return sites[0].open_to(settings)


@pytest.fixture
def unlisted(sites):
    sites[1].reset()
    return sites[1]


def read(url, rules=ANY):
    return asyncio.run(read_page(url, rules))


def listed(url, rules=ANY, limit=10):
    return asyncio.run(sitemap_addresses(url, rules, limit=limit))


def named(url, host):
    return url.replace("127.0.0.1", host)


def test_a_page_has_its_final_address_and_each_name_is_looked_up_once(site, looked_up):
    text = "Tea is a drink made from leaves. " * 1000
    final = named(site.serve("/tea", article(text, "Tea")), "b.example")
    assert read(named(site.redirect("/", final), "a.example")) == Page(
        final, "b.example", DocumentText("Tea", (text.strip(),)), ("a.example", "b.example")
    )
    assert looked_up == ["a.example", "b.example"]
    assert site.requests[-1].host == f"b.example:{site.port}"


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", "text/html"])
def test_f15_a_pdf_at_any_address_gives_its_words(site, content_type):
    assert read(site.serve("/get?id=7", pdf("Net 30 days"), content_type)).document.text == "Net 30 days"


@pytest.mark.parametrize(
    ("header", "meta"), [("; charset=Shift_JIS", ""), ("", '<meta charset="Shift_JIS">')]
)
def test_f16_a_declared_encoding_is_used(site, header, meta):
    body = f"<html><head>{meta}</head><body><p>営業時間</p></body></html>".encode("shift_jis")
    assert read(site.serve("/", body, f"text/html{header}")).document.text == "営業時間"


def test_binary_labelled_as_text_is_refused(site):
    with pytest.raises(UnreadableDocument, match="not text"):
        read(site.serve("/", bytes(range(256)), "text/plain"))


@pytest.mark.parametrize("rules", [Rules(blocked=frozenset(["b.example"])), ANY.narrowed(only=["a.example"])])
@pytest.mark.parametrize("redirected", [False, True])
def test_an_excluded_site_is_neither_looked_up_nor_named(site, looked_up, rules, redirected):
    url = named(site.serve("/tea", "Tea"), "www.B.example.")
    with pytest.raises(UnreadableDocument, match="excluded by the site rules") as refusal:
        read(named(site.redirect("/", url), "a.example") if redirected else url, rules)
    assert "example" not in str(refusal.value)
    assert looked_up == ["a.example"] * redirected


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "inside.example"])
@pytest.mark.parametrize("redirected", [False, True])
def test_an_unlisted_private_address_gets_no_request(site, unlisted, host, redirected):
    url = named(unlisted.serve("/", "Tea"), host)
    with pytest.raises(UnreadableDocument, match="private network"):
        read(site.redirect("/", url) if redirected else url)
    assert unlisted.requests == []


def test_no_cookie_password_or_proxy_is_used(site, unlisted, monkeypatch):
    monkeypatch.setenv("http_proxy", unlisted.url)
    monkeypatch.setenv("no_proxy", "")
    site.serve("/tea", "Tea", "text/plain")
    url = site.redirect("/", "/tea", **{"Set-Cookie": "a=b"})
    assert read(named(url, "user:secret@a.example")).document.text == "Tea"
    assert not {"Cookie", "Authorization"} & {name for each in site.requests for name in each.headers}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"status": 404}, "HTTP 404 Not Found"),
        ({"status": 403}, "wants a sign-in"),
        ({"status": 302, "headers": {"Location": "/"}}, "redirects more than 5 times"),
        ({"status": 302, "headers": {"Location": "about:blank"}}, "not a valid http"),
        ({"status": 302, "headers": {"Location": "http://["}}, "broken"),
        ({"headers": {"Content-Encoding": "gzip"}}, "broken"),
    ],
)
def test_a_failure_says_why(site, answer, reason):
    with pytest.raises(UnreadableDocument, match=reason):
        read(site.serve("/", "Tea is a drink.", **answer))


def test_size_is_counted_after_decompression(site):
    url = site.serve("/", gzip.compress(bytes(2**20)), headers={"Content-Encoding": "gzip"})
    assert len(asyncio.run(download(url, ANY, limit=2**20)).data) == 2**20
    with pytest.raises(UnreadableDocument, match=r"larger than 0\.5 MB"):
        asyncio.run(download(url, ANY, limit=2**19))


def test_a_slow_site_is_given_up(site, monkeypatch):
    monkeypatch.setattr(pages, "DOWNLOAD_SECONDS", 0.1)
    with pytest.raises(UnreadableDocument, match="did not send the page within"):
        read(site.handle("/", lambda request: asyncio.sleep(600)))


def test_a_large_download_has_more_time(site, monkeypatch):
    async def in_two_parts(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(bytes(4 * 2**20))
        await asyncio.sleep(1.2)
        await response.write(b"end")
        return response

    monkeypatch.setattr(pages, "DOWNLOAD_SECONDS", 1)
    assert asyncio.run(download(site.handle("/", in_two_parts), ANY)).data.endswith(b"end")


def test_a_file_declared_too_large_is_refused_before_its_body(site):
    async def headers_only(request):
        await web.StreamResponse(headers={"Content-Length": str(MAX_BYTES + 1)}).prepare(request)
        await asyncio.sleep(600)

    with pytest.raises(UnreadableDocument, match="larger than 50 MB"):
        read(site.handle("/", headers_only))


def forwarding(content):
    return f'<html><head><meta http-equiv="Refresh" content="{content}"></head><body>See you there.</body>'


@pytest.mark.parametrize("content", ["0; url={}", "5;URL='{}'", "0,{}"])
def test_g5_a_meta_refresh_is_followed(site, content):
    final = named(site.serve("/new", article("Tea")), "b.example")
    page = read(named(site.serve("/", forwarding(content.format(final))), "a.example"))
    assert (page.url, page.document.text, page.hosts) == (final, "Tea", ("a.example", "b.example"))


def test_g5_a_meta_refresh_obeys_the_rules_the_address_checks_and_the_count(site, unlisted):
    excluded = named(site.serve("/new", "Tea"), "b.example")
    with pytest.raises(UnreadableDocument, match="redirects to an address that is excluded"):
        read(site.serve("/", forwarding(f"0; url={excluded}")), Rules(blocked=frozenset(["b.example"])))
    with pytest.raises(UnreadableDocument, match="private network"):
        read(site.serve("/", forwarding(f"0; url={unlisted.url}")))
    assert unlisted.requests == []
    site.redirect("/back", "/")
    with pytest.raises(UnreadableDocument, match="redirects more than 5 times"):
        read(site.serve("/", forwarding("0; url=back")))


@pytest.mark.parametrize("content", ["30", "5; url=/", "900; url=/signed-out"])
def test_a_page_that_reloads_or_times_out_is_read(site, content):
    assert read(site.serve("/", forwarding(content))).document.text == "See you there."


def test_an_index_gives_the_pages_of_its_plain_and_gzipped_sitemaps_once(site):
    a, b = f"{site.url}/a", f"{site.url}/b"
    plain = site.serve("/1.xml", "\n" + sitemap(f" {a}\n", f"{a}#top"))
    packed = site.serve("/2.xml.gz", gzip.compress(sitemap(a, f"<![CDATA[{b}]]>").encode()))
    assert listed(site.serve("/i.xml", sitemap(plain, packed, f"{site.url}/i.xml", index=True))) == [a, b]


def test_a_sitemap_gives_only_pages_of_its_own_site(site):
    body = sitemap("https://a.example/tea", "https://b.example/", "https://sub.a.example/", "nonsense")
    image = '<i:image xmlns:i="i"><i:loc>https://a.example/tea.png</i:loc></i:image></url>'
    url = named(site.serve("/", body.replace("</url>", image)), "www.a.example")
    assert listed(url) == ["https://a.example/tea"]


def test_an_index_does_not_lead_to_another_site(site, looked_up):
    other = named(site.serve("/1.xml", sitemap(f"{site.url}/a")), "b.example")
    with pytest.raises(UnreadableDocument, match="no pages"):
        listed(site.serve("/", sitemap(other, index=True)))
    assert "b.example" not in looked_up


def test_too_many_pages_are_refused_with_their_number(site):
    url = site.serve("/", sitemap(*(f"{site.url}/{number}" for number in range(12))))
    assert len(listed(url, limit=12)) == 12
    with pytest.raises(UnreadableDocument, match="lists 12 pages and the limit is 11"):
        listed(url, limit=11)


@pytest.mark.parametrize(
    "body",
    [article("Tea"), "", b"\x1f\x8bno", '<!DOCTYPE urlset [<!ENTITY a "tea">]><urlset>&a;</urlset>'],
    ids=["page", "empty", "broken gzip", "entity"],
)
def test_what_is_not_a_sitemap_is_refused(site, body):
    with pytest.raises(UnreadableDocument, match="not an XML sitemap"):
        listed(site.serve("/", body))


def test_a_gzipped_sitemap_is_bounded(site):
    with pytest.raises(UnreadableDocument, match="unpacks to over 50 MB"):
        listed(site.serve("/", gzip.compress(bytes(MAX_BYTES + 1), 1)))
