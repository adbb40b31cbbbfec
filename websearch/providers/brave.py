"""Brave Web Search. Its client library builds the request; we send it, and read the answer leniently."""

import asyncio
import logging
import os
import sys
import threading
from functools import cache
from typing import Any

from django.conf import settings

from websearch.providers.base import Hit, ProviderError, Query, make_hit
from websearch.providers.http import ProviderResponse, as_list, dig, post

FRESHNESS = {"day": "pd", "week": "pw", "month": "pm", "year": "py"}
OWN_LANGUAGE_CODES = {"ja": "jp", "pt": "pt-br", "zh": "zh-hans"}
QUOTA_ERROR_CODES = ("QUOTA_LIMITED", "USAGE_LIMIT_EXCEEDED", "CREDIT_EXHAUSTED")

_import_lock = threading.Lock()


class Brave:
    loaded = False

    def __init__(self) -> None:
        self.keys_without_snippets: set[str] = set()

    async def search(self, query: Query, *, key: str) -> list[Hit]:
        if not self.loaded:
            await asyncio.to_thread(_load_library)
            self.loaded = True
        snippets = key not in self.keys_without_snippets
        answer = await post(
            f"{settings.BRAVE_BASE_URL}/web/search",
            json=_request(query, snippets=snippets),
            headers={"X-Subscription-Token": key, "Accept": "application/json"},
        )
        if snippets and dig(answer.body, "error", "code") == "OPTION_NOT_IN_PLAN":
            self.keys_without_snippets.add(key)
            return await self.search(query, key=key)
        return read_answer(answer, news_first=query.topic == "news")


def read_answer(answer: ProviderResponse, *, news_first: bool = False) -> list[Hit]:
    body = answer.body
    code = dig(body, "error", "code")
    if code == "SUBSCRIPTION_TOKEN_INVALID" or answer.status == 401:
        raise ProviderError("invalid_key")
    if code in QUOTA_ERROR_CODES or answer.status == 402:
        raise ProviderError("provider_quota")
    if answer.status != 200 or code or not isinstance(body, dict):
        raise answer.failure()

    # With no hits Brave omits "web" and "news". Its news endpoint puts "results" at the top level.
    blocks = [body[name] for name in (("news", "web") if news_first else ("web", "news")) if body.get(name)]
    if "results" in body:
        blocks.append(body)
    if not all(isinstance(dig(block, "results"), list) for block in blocks):
        raise answer.failure()
    if not blocks and body.get("type") != "search":
        raise answer.failure()
    return [
        make_hit(
            url=dig(result, "url"),
            title=dig(result, "title"),
            passages=[dig(result, "description"), *as_list(dig(result, "extra_snippets"))],
            age=dig(result, "age") or str(dig(result, "page_age") or "")[:10],
        )
        for block in blocks
        for result in block["results"]
    ]


def _request(query: Query, *, snippets: bool) -> dict[str, Any]:
    request_class, max_length, max_words = _import_library()
    allow_list = ["$discard", *(f"$boost,site={site}" for site in query.only_sites)]
    try:
        request = request_class(
            q=" ".join(query.text.split()[:max_words])[:max_length],
            count=min(query.count, 20),
            freshness=FRESHNESS.get(query.time_range or ""),
            search_lang=OWN_LANGUAGE_CODES.get(query.language, query.language) or None,
            extra_snippets=snippets,
            text_decorations=False,
            goggles="\n".join(allow_list) if query.only_sites else None,
        )
    except ValueError:
        # The library's own message quotes the query.
        raise ProviderError("provider_error", "The query was not one that Brave takes.") from None
    filters = ["web", "news"] if query.topic == "news" else ["web"]
    return request.model_dump(mode="json", exclude_none=True) | {"result_filter": filters}


def _load_library() -> None:
    with _import_lock:
        _import_library()


@cache
def _import_library() -> tuple[type[Any], int, int]:
    # Importing the library reads a .env and changes the environment, sys.argv and the root logger.
    environment, arguments, level = dict(os.environ), list(sys.argv), logging.root.level
    os.environ["PYTHON_DOTENV_DISABLED"] = "1"
    try:
        from brave_search_python_client import MAX_QUERY_LENGTH, MAX_QUERY_TERMS, WebSearchRequest
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        sys.argv[:] = arguments
        logging.root.setLevel(level)

    class Request(WebSearchRequest):
        goggles: str | None = None

    return Request, MAX_QUERY_LENGTH, MAX_QUERY_TERMS
