from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from billing.models import Subscription
from core.text import one_line
from orgs.actions import lock_organization
from orgs.audit import record, record_change
from orgs.models import Member
from websearch.models import KeptQuery, SearchSettings, SiteRule
from websearch.policy import plan_lacks_search
from websearch.sites import clean_sites

MAX_ERRORS_SHOWN = 20
MAX_TERMS = 2000
MAX_TERM = 100


def valid_sites(typed: Iterable[str], *, limit: int | None = None) -> list[str]:
    """Cleans a site list. Raises ValidationError, naming the invalid entries."""
    sites, refused = clean_sites(typed)
    if refused:
        raise ValidationError([str(error) for error in refused[:MAX_ERRORS_SHOWN]])
    if limit is not None:
        _require_within_limit(len(sites), limit)
    return sites


def _require_within_limit(total: int, limit: int) -> None:
    if total > limit:
        raise ValidationError(f"That makes {total:,} sites, {total - limit:,} over the limit of {limit:,}.")


@transaction.atomic
def change_settings(*, actor: Member, **changes: Any) -> SearchSettings:
    """`enabled=True` records consent to the provider that is selected after the change."""
    actor.require_admin()
    lock_organization(actor)
    current = SearchSettings.objects.get()
    if changes.get("provider", current.provider) != current.provider:
        changes.setdefault("enabled", False)
    if "private_terms" in changes:
        _set_private_terms(actor, current, changes.pop("private_terms"))
    before = {name: getattr(current, name) for name in changes}
    for name, value in changes.items():
        setattr(current, name, value)
    current.clean_fields()

    if changes.get("enabled"):
        plan = Subscription.current().plan
        if not plan.has_web_search:
            raise ValidationError({"enabled": plan_lacks_search(plan)}, code="plan_lacks_search")
        if not before["enabled"] or before.get("provider", current.provider) != current.provider:
            current.agreed_by, current.agreed_at = str(actor), timezone.now()
            record(actor, "search.consent_given", current.service.name, after={"provider": current.provider})
    current.save()
    if not current.keep_queries:
        KeptQuery.objects.all().delete()
    record_change(actor, "search.settings_changed", current, before=before, after=changes)
    return current


def _set_private_terms(actor: Member, current: SearchSettings, typed: list[str]) -> None:
    terms = list({term.casefold(): term for term in map(one_line, typed) if term}.values())
    if len(terms) > MAX_TERMS:
        excess = len(terms) - MAX_TERMS
        problem = f"That makes {len(terms):,} terms, {excess:,} over the limit of {MAX_TERMS:,}."
        raise ValidationError({"private_terms": problem})
    if bad := next((t for t in terms if len(t) > MAX_TERM or not any(map(str.isalnum, t))), None):
        problem = f"Not a term: {bad[:50]} (a term has a letter or digit, and up to {MAX_TERM} characters)."
        raise ValidationError({"private_terms": problem})
    if terms != current.private_terms:
        # Record only the counts, so that an exported audit log reveals no term.
        counts = {"before": {"terms": len(current.private_terms)}, "after": {"terms": len(terms)}}
        record(actor, "search.private_terms_changed", current, **counts)
        current.private_terms = terms


@transaction.atomic
def add_sites(*, actor: Member, kind: str, sites: Iterable[str], notes: Mapping[str, str] = {}) -> list[str]:
    """Adds all the sites, or none if that would exceed the plan's limit. Returns the new ones."""
    actor.require_admin()
    lock_organization(actor)
    present = set(SiteRule.sites(kind))
    new = [site for site in valid_sites(sites) if site not in present]
    if new:
        _require_within_limit(len(present) + len(new), Subscription.current().plan.max_sites)
        now = timezone.now()
        shared = {"org_id": actor.org_id, "kind": kind, "added_by": str(actor)}
        SiteRule.objects.bulk_create(
            # A microsecond apart, so that the list keeps the order that it was given in.
            SiteRule(
                site=site,
                note=one_line(notes.get(site, ""))[:200],
                created_at=now + timedelta(microseconds=index),
                **shared,
            )
            for index, site in enumerate(new)
        )
        record(actor, "sites.added", f"{kind} sites", after={kind: new})
    return new


@transaction.atomic
def remove_sites(*, actor: Member, kind: str, sites: Iterable[str]) -> None:
    actor.require_admin()
    lock_organization(actor)
    if removed := sorted(set(sites).intersection(SiteRule.sites(kind))):
        SiteRule.objects.filter(kind=kind, site__in=removed).delete()
        record(actor, "sites.removed", f"{kind} sites", before={kind: removed})


@transaction.atomic
def replace_sites(*, actor: Member, kind: str, sites: Iterable[str]) -> None:
    actor.require_admin()
    lock_organization(actor)
    wanted = valid_sites(sites)
    remove_sites(actor=actor, kind=kind, sites=set(SiteRule.sites(kind)).difference(wanted))
    add_sites(actor=actor, kind=kind, sites=wanted)


@transaction.atomic
def set_note(*, actor: Member, rule: SiteRule, note: str) -> None:
    actor.require_admin()
    stored = SiteRule.objects.get(id=rule.id)
    record_change(actor, "sites.note_changed", rule, before={"note": stored.note}, after={"note": note})
    SiteRule.objects.filter(id=rule.id).update(note=note)
