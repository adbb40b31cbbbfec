"""The author's own pages, by address or sitemap."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.knowledge import indexing
from agents.knowledge.tasks import resume_indexing
from agents.models import Document
from tests.authoring import indexed
from tests.fakes.site import article, sitemap


def add(agent, *addresses):
    return agent.submit("knowledge/pages/", addresses="\r\n".join(addresses)).text


def test_page_is_read_once_and_cited_with_its_address(agent, site, model, org):
    url = site.serve("/refunds", article("Refunds take 14 days.", "Refunds"))
    add(agent, url, f"{url}#top")
    assert list(agent.indexed()) == ["Refunds"]
    model.will("In 14 days [1].")

    assert agent.ask("Refunds?")["sources"][0]["url"] == url
    assert (len(site.requests), org.used) == (1, 0)


def test_sitemap_adds_more_pages_than_one_task_reads(agent, site):
    pages = [site.serve(f"/{n}", f"Page {n}.", "text/plain") for n in range(12)]

    add(agent, site.serve("/sitemap.xml", sitemap(*pages)))

    assert [each["status"] for each in agent.indexed().values()] == ["ready"] * 12


def test_refresh_follows_the_pages_and_their_sitemap(agent, site, model):
    kept, dropped, new = (site.serve(f"/{n}", article("Refunds take 14 days.", n)) for n in "abc")
    add(agent, site.serve("/sitemap.xml", sitemap(kept, dropped)))
    agent.indexed()
    site.serve("/sitemap.xml", sitemap(kept, new))
    for name in "ac":
        site.serve(f"/{name}", article("Refunds take 30 days.", name))

    agent.submit("knowledge/refresh/")

    assert set(agent.indexed()) == {"a", "c"}
    agent.ask("Refunds?")
    assert "30 days" in json.dumps(model.requests) and "14 days" not in json.dumps(model.requests)


def test_page_that_fails_says_why_and_keeps_its_text_in_a_copy_too(agent, site):
    add(agent, site.serve("/a", article("Refunds take 14 days.", "Refunds")))
    agent.indexed()
    site.reset()

    agent.submit("knowledge/refresh/")
    agent.submit("duplicate/")

    for handle in "support", "support-copy":
        entry = indexed(agent.author, handle)["Refunds"]
        assert (entry["status"], entry["passage_count"]) == ("failed", 1) and "404" in entry["problem"]
    assert "read before is still used" in agent.page("knowledge/")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [({"read_pages": False}, "is off"), ({"allowed_domains": ["a.example"]}, "site rules")],
)
def test_organizations_rules_cover_own_pages(agent, org, site, setting, cause):
    org.configure(**setting)

    add(agent, site.serve("/a", article("Text.")))

    (entry,) = agent.indexed().values()
    assert cause in entry["problem"] and site.requests == []


def test_page_that_the_rules_now_exclude_is_no_longer_given(agent, org, site, model):
    add(agent, site.serve("/a", article("Refunds take 14 days.")))
    agent.indexed()
    org.configure(allowed_domains=["a.example"])

    agent.ask("Refunds?")

    assert "14 days" not in json.dumps(model.requests)


def test_refused_addresses_add_nothing_and_say_why(agent, site):
    many = [f"{site.url}/{n}" for n in range(501)]

    assert "1 over the limit of 500" in add(agent, *many)
    assert "limit is 500" in add(agent, site.serve("/big.xml", sitemap(*many)))
    assert "not an XML sitemap" in add(agent, site.serve("/page.xml", article("Text.")))
    assert "Not a web address: help" in add(agent, many[0], "help")
    assert agent.indexed() == {}


def test_progress_is_shown_and_work_that_a_crash_left_is_resumed(agent, org):
    agent.teach("Hours", "We open at nine.")
    long_ago = timezone.now() - indexing.TAKEN_TIMEOUT - timedelta(seconds=1)
    with org.scope():
        Document.objects.create(
            org=org.row, agent=agent.row, kind="text", title="Left", text="Tea.", taken_at=long_ago
        )
    assert "Indexing: 1 of 2 done." in agent.page("knowledge/")

    resume_indexing()

    assert agent.indexed()["Left"]["status"] == "ready" and "Indexing:" not in agent.page("knowledge/")


def test_f7_a_removed_page_stays_out_of_its_sitemap_until_it_is_added_by_hand(agent, site):
    pages = [site.serve(f"/{name}", article(f"About {name}.", name)) for name in ("Tea", "Coffee")]
    add(agent, site.serve("/sitemap.xml", sitemap(*pages), "application/xml"))
    agent.author.ok("DELETE", f"agents/support/knowledge/{agent.indexed()['Coffee']['id']}/")

    agent.submit("knowledge/refresh/")
    assert list(agent.indexed()) == ["Tea"]
    add(agent, pages[1])
    assert set(agent.indexed()) == {"Tea", "Coffee"}


def test_f7_an_upload_has_a_date_and_can_be_renamed(agent):
    entry = agent.upload("prices.txt", b"Tea costs 3 euros.").json()

    agent.submit(f"knowledge/{entry['id']}/", title="Prices of 2026")

    assert list(agent.indexed()) == ["Prices of 2026"] and "<time" in agent.page("knowledge/")
    assert "Tea costs 3 euros." in agent.page(f"knowledge/{entry['id']}/")
