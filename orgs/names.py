"""The names that people give themselves. Records keep addresses, and pages show the name in their place."""

import unicodedata
from collections import Counter

from django.core.exceptions import ValidationError
from django.db import transaction

from core.text import one_line
from documents.words import fold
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


def names_by_address() -> dict[str, str]:
    """The organization's. Where two people have taken one name, it has the address too."""
    named = Member.objects.exclude(user__name="")
    names: dict[str, str] = dict(named.values_list("user__email", "user__name"))
    takers = Counter(map(_letters, names.values()))
    return {
        email: name if takers[_letters(name)] == 1 else f"{name} ({email})" for email, name in names.items()
    }


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name)))
