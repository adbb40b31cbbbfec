"""The names that people give themselves. Records keep addresses, and pages show the name in their place."""

import unicodedata
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.html import format_html
from django.utils.safestring import SafeString

from core.text import one_line
from orgs.audit import record_on_account
from orgs.models import Member, User

# They could make a name read as another.
_DIRECTION_CONTROLS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


@transaction.atomic
def set_name(*, user: User, name: str) -> None:
    name = one_line(name.translate(_DIRECTION_CONTROLS))
    if "@" in unicodedata.normalize("NFKC", name):
        raise ValidationError({"name": "A name has no @, so that it cannot pass for an address or an agent."})
    if not any(map(str.isalnum, name)):
        name = ""
    if name != user.name:
        record_on_account(user, "account.renamed", user, before={"name": user.name}, after={"name": name})
        user.name = name
        user.save(update_fields=["name"])


def name_of(request: Any, email: str) -> str:
    """Empty if they have none. One query serves a whole page."""
    if not hasattr(request, "names"):
        request.names = dict(Member.objects.exclude(user__name="").values_list("user__email", "user__name"))
    return request.names.get(email, "")


def shown(email: str, name: str) -> SafeString:
    return format_html('<bdi title="{}">{}</bdi>', email, name) if name else format_html("{}", email)
