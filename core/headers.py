from collections.abc import Sequence

from csp.decorators import csp_replace
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views.decorators.clickjacking import xframe_options_exempt


def allow_framing(origins: Sequence[str], response: HttpResponseBase) -> HttpResponseBase:
    """Lets those origins, and no others, show this page in a frame."""
    policy = csp_replace({"frame-ancestors": list(origins) or ["'none'"]})
    return xframe_options_exempt(policy(lambda request: response))(HttpRequest())
