from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from agents.addresses import checked_address
from agents.models import OwnModel
from agents.own_model.choice import OrgModels
from core.threads import in_org
from orgs import keys
from orgs.actions import lock_organization
from orgs.audit import record, record_change
from orgs.models import Member, Organization

FIELDS = ("url", "default_model", "other_models", "api", "context_tokens", "calls_tools")
MAX_OTHER_MODELS = 9
MAX_NAME = 200
KEY_LABEL = "Model key"


async def checked_model(*, actor: Member, url: str, **values: Any) -> OwnModel:
    """An unsaved model that may be tested or saved. Raises ValidationError."""
    actor.require_admin()
    address = await checked_address(url)
    if "?" in address.url or "#" in address.url:
        raise ValidationError({"url": "Give the address without a ? or a #. The key has a field of its own."})
    own = OwnModel(org_id=actor.org_id, url=address.url.rstrip("/"), **values)
    await in_org(actor.org_id, _validate, own)
    return own


def _validate(own: OwnModel) -> None:
    own.other_models = [name for name in dict.fromkeys(own.other_models) if name != own.default_model]
    own.clean_fields(exclude=["org"])
    if len(own.other_models) > MAX_OTHER_MODELS:
        raise ValidationError({"other_models": f"There can be {MAX_OTHER_MODELS} other models."})
    for field, names in (("default_model", [own.default_model]), ("other_models", own.other_models)):
        if any(len(name) > MAX_NAME or " " in name or not name.isprintable() for name in names):
            raise ValidationError({field: f"A model's name has up to {MAX_NAME} characters, and no spaces."})
    if problem := OrgModels(own, key="").endpoint().setup_problem():
        raise ValidationError({"url": problem})


@transaction.atomic
def save_model(*, actor: Member, own: OwnModel, key: str = "") -> None:
    """`own` comes from `checked_model`. Without `key` the stored one stays, unless the address is new."""
    actor.require_admin()
    lock_organization(actor)
    earlier = OwnModel.objects.first()
    OwnModel.objects.update_or_create(org_id=actor.org_id, defaults=values_of(own))
    if not earlier:
        record(actor, "model.set", own, after=_audited(own))
    elif earlier.url == own.url:
        record_change(actor, "model.changed", own, before=_audited(earlier), after=_audited(own))
    else:
        record(actor, "model.moved", own, before=_audited(earlier), after=_audited(own))
        _store_key(actor, earlier, "")
    if key:
        _store_key(actor, own, key)
    # Behind one address, another key or model can mean another reader.
    if key or not earlier or (earlier.url, set(earlier.names)) != (own.url, set(own.names)):
        _tell_members(actor)


@transaction.atomic
def remove_key(*, actor: Member) -> None:
    actor.require_admin()
    lock_organization(actor)
    if own := OwnModel.objects.first():
        _store_key(actor, own, "")


@transaction.atomic
def remove_model(*, actor: Member) -> None:
    actor.require_admin()
    lock_organization(actor)
    if own := OwnModel.objects.first():
        record(actor, "model.removed", own, before=_audited(own))
        _store_key(actor, own, "")
        own.delete()
        _tell_members(actor)


def confirm_notice(*, actor: Member, changed_at: datetime) -> None:
    """Confirms only the change that the person was shown, and not one made since."""
    if changed_at == actor.org.model_changed_at:
        actor.model_change_seen = changed_at
        actor.save(update_fields=["model_change_seen"])


def values_of(own: OwnModel) -> dict[str, Any]:
    return {name: getattr(own, name) for name in FIELDS}


def _audited(own: OwnModel) -> dict[str, Any]:
    # Only the host: a gateway may take its secret in the path.
    return {"host": own.host} | {name: value for name, value in values_of(own).items() if name != "url"}


def _store_key(actor: Member, own: OwnModel, secret: str) -> None:
    keys.store(actor=actor, name=own.key_name, label=KEY_LABEL, secret=secret)


def _tell_members(actor: Member) -> None:
    Organization.objects.filter(id=actor.org_id).update(model_changed_at=timezone.now())
