"""Which models an organization calls: its own if it has any, and otherwise the installation's."""

from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from django.conf import settings

from agents.llm.catalogue import context_window
from agents.llm.endpoint import Endpoint, api_of_host, check_endpoint, installation_endpoint, model_is_set
from agents.models import OwnModel
from billing.models import Subscription
from orgs import keys

TIMEOUT_SECONDS = 600


def subscription_with_model() -> Subscription:
    """`Subscription.current()`, and in the same query what `OrgModels.of` needs."""
    return Subscription.objects.select_related("plan", "org__own_model").get()


@dataclass(frozen=True, slots=True)
class OrgModels:
    own: OwnModel | None
    # The own model's. None until `with_key`, and then if it cannot be decrypted.
    key: str | None = field(default=None, repr=False)

    @classmethod
    def current(cls) -> "OrgModels":
        return cls(OwnModel.objects.first())

    @classmethod
    def of(cls, subscription: Subscription) -> "OrgModels":
        return cls(getattr(subscription.org, "own_model", None))

    def with_key(self) -> "OrgModels":
        """Needed before a call."""
        try:
            return replace(self, key=keys.first_stored(self.own.key_name)) if self.own else self
        except keys.CannotDecrypt:
            return self

    @property
    def is_set(self) -> bool:
        return bool(self.own) or model_is_set()

    @property
    def spends_budget(self) -> bool:
        return not self.own and model_is_set()

    @property
    def host(self) -> str:
        return self.own.host if self.own else urlsplit(settings.LLM_BASE_URL).hostname or ""

    @property
    def default(self) -> str:
        return self.own.default_model if self.own else settings.LLM_MODEL

    @property
    def offered(self) -> list[str]:
        """The names that an author may choose."""
        return self.own.names if self.own else settings.LLM_MODELS

    @property
    def calls_tools(self) -> bool:
        return self.own.calls_tools if self.own else settings.LLM_TOOLS

    def endpoint(self, model: str = "") -> Endpoint:
        """The default's, unless `model` is offered. The first call is slow: keep it off the event loop."""
        if not (own := self.own):
            return installation_endpoint(model)
        model = model if model in own.names else own.default_model
        return Endpoint(
            url=own.url,
            key=self.key or "",
            model=model,
            api=own.api or api_of_host(urlsplit(own.url).hostname or ""),
            context_tokens=own.context_tokens or context_window(model, own.url),
            reasoning_effort="",
            timeout_seconds=TIMEOUT_SECONDS,
            calls_tools=own.calls_tools,
            is_own=True,
            has_unreadable_key=self.key is None,
        )

    def check_endpoint(self) -> Endpoint:
        """The second reader's."""
        return self.endpoint() if self.own else check_endpoint()
