"""The installation's settings are named to the operator, and to nobody else."""

import asyncio
import re

import pytest

from billing import tallies
from billing.models import Tally
from tests.admin_pages import post, search, words
from tests.fakes.providers import KEY, FakeOpenAI, openai_error
from websearch import outbound
from websearch.probe import advice_for, check_provider
from websearch.providers import PROVIDERS
from websearch.reading import network

SETTING = re.compile(r"[A-Z]+_[A-Z_]+")
CODES = ["not_configured", "invalid_key", "provider_quota", "rate_limited", "timeout", "provider_error"]


def told_to_operator(slug):
    async def check():
        try:
            return await check_provider(PROVIDERS[slug], PROVIDERS[slug].installation_key)
        finally:
            await outbound.close()

    return asyncio.run(check())


def failures_on_home(admin):
    return " ".join(failure["advice"] for failure in admin.pages().get("/admin/").context["failures"])


@pytest.mark.parametrize("slug", PROVIDERS)
def test_f5_advice_for_an_admin_names_no_setting(slug):
    assert SETTING.findall(" ".join(advice_for(code, PROVIDERS[slug]) for code in CODES)) == []


@pytest.mark.parametrize(("slug", "setting"), [("tavily", "TAVILY_API_KEY"), ("searxng", "SEARXNG_URL")])
def test_f5_only_the_operator_is_told_which_setting_is_missing(org, agent, settings, slug, setting):
    setattr(settings, setting, "")
    org.configure(provider=slug, enabled=True)
    search(org.admin)

    tested = agent.submit("key/?test", provider=slug, key="").text
    seen = [tested, failures_on_home(org.admin), words(org.admin.pages().get("/admin/web-search/"))]

    assert "is not set up" in seen[0] and "is not set up" in seen[1]
    assert SETTING.findall(str(seen)) == [] and setting in told_to_operator(slug)


def test_f5_a_hint_about_a_setting_goes_to_the_log_and_the_operator(org, settings, caplog):
    openai = FakeOpenAI().start()
    openai.will(openai_error(404, "model_not_found"), openai_error(404, "model_not_found"))
    settings.OPENAI_SEARCH_BASE_URL, settings.OPENAI_SEARCH_API_KEY = openai.url, KEY
    org.configure(provider="openai", enabled=True)

    search(org.admin)

    with org.scope():
        exported = list(Tally.objects.values_list("key", flat=True))
    assert "OpenAI refused the request. Tell the operator." in failures_on_home(org.admin)
    assert SETTING.findall(str(exported)) == []
    assert "OPENAI_SEARCH_MODEL" in caplog.text and "OPENAI_SEARCH_MODEL" in told_to_operator("openai")


def test_f5_a_hint_that_an_earlier_release_stored_names_no_setting(org):
    stored = "brave provider_error Its certificate is not trusted. See SSL_CERT_FILE."
    tallies.add(org.row.id, [(Tally.FAILURE, stored, 1)])

    assert failures_on_home(org.admin).endswith("Its certificate is not trusted. Tell the operator.")


def test_f5_an_unreadable_key_is_explained_without_the_setting(admin, settings):
    post(admin.pages(), "/admin/web-search/", do="key", key="the-organizations")
    settings.SECRET_KEY = "another secret"

    page = words(admin.pages().get("/admin/web-search/"))

    assert "can no longer be read" in page and SETTING.findall(page) == []


def test_f5_only_the_log_says_how_to_allow_a_private_address(monkeypatch, caplog):
    async def resolve(host, port):
        return ["10.0.0.5"]

    monkeypatch.setattr(network, "resolve", resolve)

    with pytest.raises(network.NotPublic, match="operator") as refusal:
        asyncio.run(network.public_addresses("wiki.example", 443))

    assert SETTING.findall(str(refusal.value)) == []
    assert "OUTBOUND_PRIVATE_HOSTS" in caplog.text and "wiki.example" not in caplog.text
