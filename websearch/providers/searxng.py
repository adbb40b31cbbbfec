"""SearXNG, a metasearch engine that people run themselves. It has no key."""

from django.conf import settings

from websearch.providers.base import Hit, ProviderError, Query, make_hit
from websearch.providers.http import ProviderResponse, as_list, dig, post

# The sites go into the query, and the engines behind SearXNG ignore the end of a long one.
MAX_SITES = 10

JSON_IS_OFF = "SearXNG's JSON output is probably off. Whoever runs it has to add json to search.formats."
LIMITER_IS_ON = "SearXNG's limiter refuses programs. Whoever runs it has to set server.limiter to false."
ENGINES_FAILED = "SearXNG found nothing, and engines behind it failed. Its /stats page shows which."


class SearXNG:
    async def search(self, query: Query, *, key: str) -> list[Hit]:
        if not settings.SEARXNG_URL:
            raise ProviderError("not_configured")
        return read_answer(await post(f"{settings.SEARXNG_URL}/search", data=_request(query)))


def read_answer(answer: ProviderResponse) -> list[Hit]:
    if answer.status == 403:
        raise ProviderError("provider_error", JSON_IS_OFF)
    if answer.status == 429 and "Retry-After" not in answer.headers:
        raise ProviderError("rate_limited", LIMITER_IS_ON)
    results = dig(answer.body, "results")
    if answer.status != 200 or not isinstance(results, list):
        raise answer.failure()
    if not results and as_list(dig(answer.body, "unresponsive_engines")):
        raise ProviderError("provider_error", ENGINES_FAILED)
    return [
        make_hit(
            url=dig(result, "url"),
            title=dig(result, "title"),
            passages=[dig(result, "content")],
            age=str(dig(result, "publishedDate") or "")[:10],
        )
        for result in results
    ]


def _request(query: Query) -> dict[str, str]:
    # Unquoted, these words are commands: "!!g" would send the query to another site.
    words = [f'"{word}"' if word[0] in "!:<" else word for word in query.text.split()]
    sites = " OR ".join(f"site:{site}" for site in query.site_filter(MAX_SITES, accepts_tlds=True))
    request = {
        "q": " ".join([*words, sites]).strip(),
        "format": "json",
        "categories": "news" if query.topic == "news" else "general",
        "time_range": query.time_range,
        "language": query.language,
    }
    return {name: value for name, value in request.items() if value}
