"""The search providers that an organization can agree to."""

from dataclasses import dataclass

from django.conf import settings

from websearch.providers.base import Provider
from websearch.providers.brave import Brave
from websearch.providers.offline import Offline
from websearch.providers.openai import OpenAI
from websearch.providers.searxng import SearXNG
from websearch.providers.tavily import Tavily


@dataclass(frozen=True, slots=True)
class SearchService:
    name: str
    provider: Provider
    retention: str
    key_setting: str = ""
    url_setting: str = ""
    has_depth: bool = False

    @property
    def installation_key(self) -> str:
        return getattr(settings, self.key_setting) if self.key_setting else ""

    @property
    def is_set_up(self) -> bool:
        return self.is_configured_with(self.installation_key)

    def is_configured_with(self, key: str) -> bool:
        if self.key_setting:
            return bool(key)
        return bool(self.url) or not self.url_setting

    @property
    def url(self) -> str:
        return getattr(settings, self.url_setting) if self.url_setting else ""


PROVIDERS = {
    "brave": SearchService(
        "Brave Search",
        Brave(),
        retention="Brave keeps queries for up to 90 days, unless your contract with it says otherwise.",
        key_setting="BRAVE_API_KEY",
        url_setting="BRAVE_BASE_URL",
    ),
    "tavily": SearchService(
        "Tavily",
        Tavily(),
        retention="How long Tavily keeps queries is set by its privacy policy and your contract with it.",
        key_setting="TAVILY_API_KEY",
        url_setting="TAVILY_BASE_URL",
        has_depth=True,
    ),
    "openai": SearchService(
        "OpenAI web search",
        OpenAI(),
        retention="OpenAI is asked not to store searches. By default its abuse logs still keep them for "
        "up to 30 days, or longer where the law or the prevention of harm requires it.",
        key_setting="OPENAI_SEARCH_API_KEY",
        url_setting="OPENAI_SEARCH_BASE_URL",
        has_depth=True,
    ),
    "searxng": SearchService(
        "SearXNG",
        SearXNG(),
        retention="SearXNG passes queries on to the search engines that it is set to use. "
        "What is kept is up to them and to whoever runs it.",
        url_setting="SEARXNG_URL",
    ),
    "offline": SearchService(
        "the offline index", Offline(), retention="Queries stay on this server and are not kept."
    ),
}
