"""Tavily Search."""

from typing import Any

from django.conf import settings

from websearch.providers.base import Hit, ProviderError, Query, make_hit
from websearch.providers.http import ProviderResponse, dig, post

MAX_SITES = 300
QUOTA_STATUSES = (432, 433)


class Tavily:
    async def search(self, query: Query, *, key: str) -> list[Hit]:
        answer = await post(
            f"{settings.TAVILY_BASE_URL}/search",
            json=_request(query),
            headers={"Authorization": f"Bearer {key}"},
        )
        return read_answer(answer)


def read_answer(answer: ProviderResponse) -> list[Hit]:
    if answer.status == 401:
        raise ProviderError("invalid_key")
    if answer.status in QUOTA_STATUSES:
        raise ProviderError("provider_quota")
    results = dig(answer.body, "results")
    if answer.status != 200 or not isinstance(results, list):
        raise answer.failure()
    return [
        make_hit(
            url=dig(result, "url"),
            title=dig(result, "title"),
            passages=[dig(result, "content") or dig(result, "raw_content")],
            age=dig(result, "published_date"),
        )
        for result in results
    ]


def _request(query: Query) -> dict[str, Any]:
    request = {
        "query": query.text,
        "max_results": min(query.count, 20),
        "search_depth": query.depth,
        "topic": query.topic,
        "time_range": query.time_range,
        "include_domains": query.site_filter(MAX_SITES),
    }
    return {name: value for name, value in request.items() if value}
