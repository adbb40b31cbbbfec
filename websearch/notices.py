"""Notices that tell the user and the agent why a search did not happen."""

from dataclasses import dataclass

SWITCH_PATH = "Org settings → Knowledge & skills → Skills → Web Search"

# For each code: the HTTP status that the search endpoint returns, and the default message.
_CODES = {
    "search_off": (403, f"Web Search is off. An org admin can turn it on under {SWITCH_PATH}."),
    "plan_lacks_search": (403, "Your organization's plan does not include Web Search."),
    "not_configured": (503, "Web Search has no key for its provider yet. An org admin can see what to set."),
    "reply_limit": (
        429,
        "This message has had all the searches it may, so the reply uses what it has. "
        "To search again, send a new message.",
    ),
    "monthly_limit": (429, "This month's web searches are used up."),
    "invalid_key": (502, "The search provider refused Citewell's key. Tell an org admin."),
    "provider_quota": (502, "The quota at the search provider is used up. Tell an org admin."),
    "rate_limited": (429, "The search provider is getting too many searches. Try again in a moment."),
    "timeout": (504, "The search provider did not answer in time."),
    "provider_error": (502, "The search failed: the provider could not be reached or gave a broken answer."),
    "query_screened": (422, "Private details were removed from the search."),
    "held": (200, "This reply is held, because its sources do not seem to support all that it says."),
    "token_limit": (429, "This month's model tokens are used up."),
    "model_error": (502, "The model did not answer."),
}
CODES = tuple(_CODES)


@dataclass(frozen=True, slots=True)
class Notice:
    code: str
    detail: str

    @classmethod
    def of(cls, code: str, detail: str = "") -> "Notice":
        return cls(code, detail or _CODES[code][1])

    @property
    def http_status(self) -> int:
        return _CODES[self.code][0]


class SearchRefused(Exception):
    """A search was not made, or failed. It cost no allowance."""

    def __init__(self, code: str, detail: str = "", *, screened: Notice | None = None) -> None:
        super().__init__(code)
        self.notice = Notice.of(code, detail)
        # Include the screening notice: private details may have been removed before the failure.
        self.notices = [self.notice, screened] if screened else [self.notice]
