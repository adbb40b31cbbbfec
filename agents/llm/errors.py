"""Why a model call failed."""

import json
import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from core.text import one_line, shorten

TELL_THE_OPERATOR = " Tell the operator."


class Cause(Enum):
    """Each value is a message for the user, and advice for the operator."""

    NOT_SET_UP = "The model is not set up correctly. Tell the operator.", ""
    BAD_KEY = "The model's server refused Citewell's key. Tell the operator.", "Check LLM_API_KEY."
    FORBIDDEN = (
        "The model's server refused access. Tell the operator.",
        "Check what LLM_API_KEY is allowed, and the provider's rules for networks and countries.",
    )
    NO_CREDIT = (
        "The model's account is out of credit. Tell the operator.",
        "Add credit, or raise the spending limit, at the model's provider.",
    )
    UNKNOWN_MODEL = (
        "The model was not found on its server. Tell the operator.",
        "Check LLM_MODEL and LLM_MODELS. On Azure they name deployments.",
    )
    WRONG_ADDRESS = (
        "No model answers at the address that Citewell has. Tell the operator.",
        "Check LLM_BASE_URL, which usually ends in /v1, and that its server offers the API in LLM_API.",
    )
    NEEDS_RESPONSES_API = (
        "This model needs another API than the one that Citewell is set to use. Tell the operator.",
        "Set LLM_API=responses.",
    )
    NO_TOOLS = (
        "This model cannot call tools. Tell the operator.",
        "Choose one that can, or set LLM_TOOLS=false.",
    )
    BAD_TOOL = "The model's server refused one of the agent's tools.", "Check the agent's integrations."
    BAD_EFFORT = (
        "This model does not take the reasoning effort that is set. Tell the operator.",
        "Change LLM_REASONING_EFFORT, or leave it empty.",
    )
    BAD_REASONING = (
        "The model's server did not accept its own earlier reasoning. Tell the operator.",
        "Check that no gateway between Citewell and the model drops or changes it.",
    )
    CONTENT_FILTER = "The model's content filter refused this message or its answer.", ""
    DECLINED = "The model declined to answer.", ""
    TOO_LONG = (
        "This is more text than the model can take at once. Try a shorter message.",
        "Set LLM_CONTEXT_TOKENS to the context that the server really has.",
    )
    RATE_LIMITED = (
        "The model is getting too many requests. Try again in a moment.",
        "If it lasts, raise the rate limit at the model's provider.",
    )
    OVERLOADED = "The model's server is overloaded or failing. Try again in a moment.", ""
    CERTIFICATE = (
        "The certificate of the model's server is not trusted. Tell the operator.",
        "It has to be for the host in LLM_BASE_URL. Put a company's own authority in SSL_CERT_FILE.",
    )
    PROXY = (
        "The network's proxy did not let Citewell reach the model. Tell the operator.",
        "Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY, and that the proxy allows the model's host.",
    )
    UNREACHABLE = (
        "The model's server could not be reached.",
        "Check LLM_BASE_URL and that its server runs. Behind a proxy, set HTTPS_PROXY.",
    )
    SILENT = "The model did not answer in time.", "If it is only slow, raise LLM_TIMEOUT_SECONDS."
    INTERRUPTED = "The model stopped in the middle of its answer.", ""
    BROKEN_STREAM = (
        "The model's server sent something that Citewell cannot read.",
        "Check that LLM_API names the API of the server at LLM_BASE_URL.",
    )
    OTHER = "The model's server answered with an error.", ""

    def __init__(self, message: str, advice: str) -> None:
        self.message, self.advice = message, advice


class ModelError(Exception):
    """Its message is shown to the user."""

    status = 0
    headers: Mapping[str, str] = {}

    def __init__(self, cause: Cause, message: str = "", *, advice: str = "", server_text: str = "") -> None:
        super().__init__(message or cause.message)
        self.cause, self.advice = cause, advice or cause.advice
        # Only `doctor` shows this: it can contain the API key, a message or a query.
        self.server_text = server_text

    def for_log(self) -> str:
        error = _error_object(self.server_text)
        facts = {"status": self.status} | {name: error.get(name) for name in ("type", "code", "param")}
        named = [
            f"{name}={value}" for name, value in facts.items() if value and _SAFE_TO_LOG.fullmatch(str(value))
        ]
        return f"{' '.join([self.cause.name.lower(), *named])}. {self.advice}".strip()

    def server_message(self, key: str) -> str:
        error = _error_object(self.server_text)
        message = str(error.get("message") or error.get("detail") or error.get("error") or self.server_text)
        return shorten(one_line(message.replace(key, "***") if key else message), 500)

    @property
    def has_json_body(self) -> bool:
        return bool(_error_object(self.server_text))

    @property
    def tool_position(self) -> int | None:
        """Which of the request's tools the server refused."""
        positions = _TOOL_POSITION.findall(self.server_text) if self.cause is Cause.BAD_TOOL else []
        return int(positions[-1]) if positions else None


_SAFE_TO_LOG = re.compile(r"[\w.\[\]-]{1,80}", re.ASCII)
_TOOL_POSITION = re.compile(r"\b(?:tools|function_declarations)[.\[](\d{1,3})\b")
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|_spend_limit_|usage_limit_exceeded|billing_error"
    r"|exceeded_current_quota_error|credit balance is too low|api usage limits"
)
# Tried in this order. Statuses and error codes differ between servers, so most causes are matched by text.
_CAUSE_PATTERNS = {
    Cause.CONTENT_FILTER: r"content_filter|content_policy|invalid_prompt",
    Cause.BAD_KEY: r"invalid_api_key|authentication_error|(incorrect|valid) api key|api key not valid",
    Cause.NEEDS_RESPONSES_API: r"(use|only supported in) (the )?(/?v1/responses|responses api)",
    Cause.NO_TOOLS: r"does not support tools|--enable-auto-tool-choice|--jinja|support tool use",
    Cause.TOO_LONG: r"context[ _](length|size|window)|too[ _]many[ _](prompt_)?tokens"
    r"|(prompt|input|messages) (is )?too long",
    Cause.BAD_TOOL: _TOOL_POSITION.pattern,
    Cause.BAD_EFFORT: r"effort|adaptive thinking",
    Cause.BAD_REASONING: r"reasoning_content|thought_signature|`thinking`|of type 'reasoning'",
    Cause.UNKNOWN_MODEL: r"model_not_found|deploymentnotfound|\"model: |invalid model|not a valid model"
    r"|model.{0,200}(not found|not exist)",
    Cause.RATE_LIMITED: r"rate_limit|slow_down",
    Cause.OVERLOADED: r"overloaded|server_error",
}
_CAUSE_BY_STATUS = {
    401: Cause.BAD_KEY,
    403: Cause.FORBIDDEN,
    404: Cause.WRONG_ADDRESS,
    405: Cause.WRONG_ADDRESS,
    407: Cause.PROXY,
    413: Cause.TOO_LONG,
}


def server_error(text: str, status: int = 0, headers: Mapping[str, str] | None = None) -> ModelError:
    """Builds the error for an error response's body. An error inside a stream has no status."""
    error = ModelError(_cause_of(text.lower(), status), server_text=text)
    error.status, error.headers = status, headers or {}
    return error


def _cause_of(text: str, status: int) -> Cause:
    if status == 402 or _NO_CREDIT.search(text):
        return Cause.NO_CREDIT
    if status == 429:
        return Cause.RATE_LIMITED  # Even if the text mentions tokens: a shorter prompt would not help.
    if status in (401, 407, 413):
        return _CAUSE_BY_STATUS[status]
    if 0 < status < 400:
        return Cause.WRONG_ADDRESS
    by_status = _CAUSE_BY_STATUS.get(status, Cause.OVERLOADED if status >= 500 else Cause.OTHER)
    return next((cause for cause, pattern in _CAUSE_PATTERNS.items() if re.search(pattern, text)), by_status)


def _error_object(text: str) -> dict[str, Any]:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    if not isinstance(body, dict):
        return {}
    return body["error"] if isinstance(body.get("error"), dict) else body
