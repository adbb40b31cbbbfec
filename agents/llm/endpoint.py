"""A model endpoint's configuration: its URL, API format and context window."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings

from agents.llm.catalogue import context_window

_OPENAI_HOST = re.compile(r"(.+\.)?api\.openai\.com")
_AZURE_HOST = re.compile(r".+\.(openai|cognitiveservices)\.azure\.(com|us)")
_ANTHROPIC_HOST = "api.anthropic.com"
_API_PATH = re.compile(r"/(chat/completions|responses|messages)$")


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    key: str = field(repr=False)
    model: str
    api: str
    context_tokens: int
    reasoning_effort: str
    timeout_seconds: int
    calls_tools: bool
    # An organization's own. Its admin chose the address, so neither that nor its answers are trusted.
    is_own: bool = False
    has_unreadable_key: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def setup_problem(self) -> str:
        """What has to be changed before any call can work, if anything."""
        address = urlsplit(self.url)
        site = f"{address.scheme}://{address.netloc.rpartition('@')[2]}"
        base_url, model = ("the address", "the model") if self.is_own else ("LLM_BASE_URL", "LLM_MODEL")
        if self.has_unreadable_key:
            return "The stored key can no longer be read. Paste it again."
        if not self.url:
            return "Set LLM_BASE_URL."
        if self.key and "@" in address.netloc:
            return "Set LLM_API_KEY or a password in LLM_BASE_URL, not both."
        if "/openai/deployments" in address.path or (
            _AZURE_HOST.fullmatch(self.host) and (address.query or address.path in ("", "/openai"))
        ):
            return (
                f"Set {base_url} to {site}/openai/v1, with no api-version, "
                f"and {model} to the deployment's name."
            )
        if not address.path and (_OPENAI_HOST.fullmatch(self.host) or self.host == _ANTHROPIC_HOST):
            return f"Set {base_url} to {site}/v1."
        if ending := _API_PATH.search(address.path):
            return f"Leave {ending[0]} out of {base_url}. Citewell adds it."
        return ""


def model_is_set() -> bool:
    # A partial configuration counts as set, so that it gives an error instead of falling back to quotes.
    return bool(settings.LLM_BASE_URL or settings.LLM_MODEL or settings.LLM_API_KEY)


def installation_endpoint(model: str = "") -> Endpoint:
    """Uses LLM_MODEL unless `model` is in LLM_MODELS. The first call is slow: keep it off the event loop."""
    return _endpoint(model if model in settings.LLM_MODELS else settings.LLM_MODEL)


def check_endpoint() -> Endpoint:
    """The second reader's."""
    return _endpoint(settings.LLM_CHECK_MODEL or settings.LLM_MODEL)


def _endpoint(model: str) -> Endpoint:
    url = settings.LLM_BASE_URL
    return Endpoint(
        url=url,
        key=settings.LLM_API_KEY,
        model=model,
        api=settings.LLM_API or api_of_host(urlsplit(url).hostname or ""),
        context_tokens=settings.LLM_CONTEXT_TOKENS or context_window(model, url),
        reasoning_effort=settings.LLM_REASONING_EFFORT,
        timeout_seconds=settings.LLM_TIMEOUT_SECONDS,
        calls_tools=settings.LLM_TOOLS,
    )


def api_of_host(host: str) -> str:
    if _OPENAI_HOST.fullmatch(host) or _AZURE_HOST.fullmatch(host):
        return "responses"
    return "anthropic" if host == _ANTHROPIC_HOST else "chat"
