import asyncio

import pytest
from aiohttp import web

from tests.fakes.files import pdf
from tests.fakes.model import call, search
from tests.fakes.site import article
from tests.people import codes
from websearch.reading import network


def fetch(*urls):
    return call("web_fetch", urls=list(urls))


@pytest.fixture
def read(admin, model):
    """What the model is told when it reads the addresses that a person typed."""

    def told(*urls, typed=None, agent="researcher"):
        model.will(fetch(*urls), "Done.")
        admin.ask(f"@{agent} read {typed or ' '.join(urls)}")
        return model.tool_results[0]

    return told


@pytest.fixture(autouse=True)
def names_lead_to_loopback(monkeypatch):
    async def resolve(host, port):
        return ["127.0.0.1"]

    monkeypatch.setattr(network, "resolve", resolve)


def texts(told):
    return [" ".join(result["passages"]) for result in told["results"]]


def test_main_text_is_read_and_cited_for_no_allowance(org, admin, site, model):
    url = site.serve("/tea", article("Tea is a drink.", "Tea"))
    model.will(fetch(url), "Tea is a drink [1].")

    (source,) = admin.ask(f"@researcher what does {url} say?")["sources"]

    assert texts(model.tool_results[0]) == ["Tea is a drink."]
    assert (source["url"], source["title"], org.used) == (url, "Tea", 0)


def test_f15_pdf_at_an_address_without_a_suffix_arrives_as_words(site, read):
    assert texts(read(site.serve("/get?id=7", pdf("Net 30 days"), "application/pdf"))) == [
        "[p. 1] Net 30 days"
    ]


def test_f16_shift_jis_is_read_by_header_and_by_meta_tag(site, read):
    page = article("営業時間")
    with_meta = page.replace("<head>", '<head><meta charset="Shift_JIS">')
    by_header = site.serve("/a", page.encode("shift_jis"), "text/html; charset=Shift_JIS")
    by_meta = site.serve("/b", with_meta.encode("shift_jis"), "text/html")

    assert texts(read(by_header, by_meta)) == ["営業時間", "営業時間"]


def test_agent_is_told_which_addresses_failed_and_why(site, read):
    scan, gone = site.serve("/scan", pdf(""), "application/pdf"), f"{site.url}/gone"

    told = read(scan, site.serve("/a", article("Tea.")), gone)

    reasons = {each["url"]: each["reason"] for each in told["failed"]}
    assert texts(told) == ["Tea."] and "scan" in reasons[scan] and "404" in reasons[gone]


def test_pages_are_read_side_by_side(site, read):
    everyone = asyncio.Barrier(5)

    async def when_all_have_come(request):
        await everyone.wait()
        return web.Response(text="Tea.")

    assert texts(read(*(site.handle(f"/{n}", when_all_have_come) for n in range(5)))) == ["Tea."] * 5


def test_five_pages_a_call_and_fifteen_a_reply(admin, site, model):
    urls = [site.serve(f"/{n}", "Tea.", "text/plain") for n in range(24)]
    model.will([fetch(*urls[start : start + 6]) for start in range(0, 24, 6)], "Done.")

    admin.ask(f"@researcher {' '.join(urls)}")

    assert [len(told["results"]) for told in model.tool_results] == [5, 5, 5, 0]
    assert len(site.requests) == 15 and "15 a reply" in model.tool_results[3]["failed"][0]["reason"]


@pytest.mark.parametrize("path", ["/other", "/tea?secret=1", "/TEA", "/"])
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_address_that_nobody_gave_is_not_opened(site, read, scheme, path):
    told = read(site.url + path, typed=f"{scheme}127.0.0.1:{site.port}/tea")

    assert "only an address that a person typed" in told["failed"][0]["reason"] and site.requests == []


@pytest.mark.parametrize("typed", ["see {}.", "({})", "“{}”", "`{}`", "is it {}?"])
def test_address_typed_without_a_scheme_is_opened(site, read, typed):
    site.serve("/caf%C3%A9", "Tea.", "text/plain")
    address = f"Bücher.example:{site.port}/café"

    assert texts(read(f"http://{address}", typed=typed.format(address))) == ["Tea."]


def test_email_address_does_not_give_its_site(site, read):
    host = f"shop.example:{site.port}"

    assert read(f"http://{host}", typed=f"first.last@{host}")["failed"] and site.requests == []


def test_model_cannot_put_words_of_its_own_in_a_sources_link(site, read):
    url = site.serve("/a", "Tea.", "text/plain")

    assert [each["url"] for each in read(f"{url}#secret", f"{url}#more", typed=url)["results"]] == [url]


def test_search_result_can_be_read_now_and_in_a_later_turn(admin, site, model, brave):
    url, conversation = site.serve("/a", "The whole page.", "text/plain"), admin.conversation()
    brave.will([url])
    model.will(search(), fetch(url), "Tea [1].", fetch(url), "More [1].")

    for question in "@researcher tea?", "Tell me more":
        admin.ask(question, conversation)
        assert [(r["number"], r["passages"]) for r in model.tool_results[-1]["results"]] == [
            (1, ["The whole page."])
        ]


def test_agents_rules_apply_to_a_redirect(agent, site, read):
    agent.change(skills=["web_fetch"], never_domains=["spam.example"])

    told = read(site.redirect("/a", f"http://spam.example:{site.port}/b"), agent="support")

    assert "site rules" in told["failed"][0]["reason"] and "spam" not in str(told) and len(site.requests) == 1


@pytest.mark.parametrize("switch", ["enabled", "read_pages"])
def test_it_needs_the_organizations_switches(agent, org, site, model, switch):
    agent.change(skills=["web_fetch"])
    org.configure(**{switch: False})
    model.will(fetch(site.url), "I could not read it.")

    reply = agent.ask(f"Read {site.url}")

    assert (codes(reply), reply["status"], site.requests) == (["search_off"], "done", [])


@pytest.mark.parametrize(("status", "held"), [(200, 1), (404, 0)])
def test_page_that_gave_text_closes_the_gate(agent, site, model, status, held):
    agent.change(skills=["web_fetch", "files"])
    project = agent.author.ok("POST", "projects/", name="Shop", agents=["support"])["id"]
    url = site.serve("/a", article("Tea."), status=status)
    model.will(fetch(url), call("write_file", path="notes.md", content="Tea."), "Done.")

    reply = agent.ask(f"Save {url}", agent.author.conversation(project=project))

    assert len(reply["approvals"]) == held
