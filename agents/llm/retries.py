"""When to send a request again, by the rules of OpenAI's and Anthropic's own SDKs."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from agents.llm.errors import Cause, ModelError

MAX_RETRIES = 2
FIRST_WAIT = 0.5
MAX_WAIT = 120

# A retry fixes none of these, whatever their HTTP status.
_PERMANENT_CAUSES = (Cause.NO_CREDIT, Cause.TOO_LONG, Cause.NO_TOOLS, Cause.CERTIFICATE)


def wait_before_retry(error: ModelError, retries_made: int) -> float | None:
    """Seconds to wait before the next attempt, or None to give up."""
    retry_after = _retry_after(error.headers)
    if retries_made >= MAX_RETRIES or error.cause in _PERMANENT_CAUSES or retry_after > MAX_WAIT:
        return None
    is_unanswered = not error.status and error.cause in (Cause.UNREACHABLE, Cause.PROXY)
    is_transient = is_unanswered or error.status in (408, 409, 429) or error.status >= 500
    server_hint = error.headers.get("x-should-retry")
    if server_hint == "false" or not (server_hint == "true" or is_transient):
        return None
    return retry_after if retry_after > 0 else FIRST_WAIT * 2**retries_made * random.uniform(0.75, 1)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return 0
