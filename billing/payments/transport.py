"""The official Stripe client, on this installation's proxy and certificates. It is slow to import."""

from collections.abc import Mapping
from typing import Any

import httpx2
import stripe
from django.conf import settings

from core.network import proxy_for, tls_context

# Short, because an admin's request waits for it on a page thread.
TIMEOUT_SECONDS = 4

# Or the library reports on this machine, and keeps an id for it in the home folder.
stripe.enable_telemetry = False


class Transport(stripe.HTTPClient):
    name = "httpx2"

    def request(
        self, method: str, url: str, headers: Mapping[str, str] | None, post_data: Any = None, **unused: Any
    ) -> tuple[str, int, Mapping[str, str]]:
        try:
            with httpx2.Client(
                verify=tls_context(), proxy=proxy_for(url), trust_env=False, timeout=TIMEOUT_SECONDS
            ) as client:
                response = client.request(method, url, headers=headers, content=post_data)
        except httpx2.HTTPError as error:
            raise stripe.APIConnectionError(f"{type(error).__name__}: {error}") from error
        return response.text, response.status_code, response.headers


def new_client() -> stripe.StripeClient:
    return stripe.StripeClient(
        settings.STRIPE_SECRET_KEY,
        base_addresses={"api": settings.STRIPE_BASE_URL},
        http_client=Transport(),
        # For Stripe's 409, when two requests with one idempotency key overlap. A timeout is not retried.
        max_network_retries=2,
    )
