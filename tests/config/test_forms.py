"""Walks every form of the pages and the admin. A new form needs one line in FORMS."""

import re
from pathlib import Path

from django.conf import settings
from django.urls import resolve
from django_scopes import scopes_disabled

from agents.models import Document
from orgs.admin_site import site
from tests.config import routes
from tests.config.test_isolation import TENANT_MODELS, Target
from tests.forms import Tab, browser_of
from tests.people import eventually

OF_EVERY_FORM = ("csrfmiddlewaretoken", "shown_for", "shown_values")


def edits(**values):
    """It changes stored values, so it must be an EditForm."""
    return {"is_edit": True, "values": values}


def acts(**values):
    return {"is_edit": False, "values": values}


# By the view's name and the form's first field. They are sent in this order.
FORMS = {
    "projects name": acts(name="Second"),
    "project_settings name": edits(name="Renamed"),
    "new_file version": acts(path="new.md", content="text"),
    "edit_file path": acts(content="Files have versions, which the form carries."),
    "move_file version": acts(name="notes.md"),
    "change_file base": acts(),
    "agents name": acts(name="New", handle="new"),
    "duplicate_agent": acts(),
    "agent_settings name": edits(guardrails="Be kind."),
    "agent_card only_domains": edits(only_domains="a.example"),
    "agent_key provider": acts(key="a-key"),
    "knowledge title": acts(title="Tea", text="Tea is hot.", kind="text"),
    "add_pages addresses": acts(addresses="not an address"),
    "document title": edits(text="Changed"),
    "remove_document": acts(),
    "publish published": edits(origins="https://shop.example"),
    "appearance colour": edits(greeting="Hi"),
    "archive_agent": acts(),
    "tokens name": acts(name="Script"),
    "invite emails": acts(emails="new@example.com"),
    "web_search provider": acts(do="off"),
    "web_search key": acts(do="key", key="a-key"),
    "web_search send_allow_list": edits(do="options", keep_queries="on"),
    "private_terms private_terms": edits(private_terms="Falcon"),
    "private_terms query": acts(query="Falcon"),
    "research studies": edits(max_rows=5),
    "account name": acts(name="Dana"),
    "add_sites text": acts(text="b.example"),
    "block_site site": acts(site="c.example"),
    "allowance searches": edits(searches=5),
    "allowance member": acts(),
    "add_integration name": acts(),
    "integration token": acts(do="remove_token"),
    "integration do": edits(do="mark"),
    "own_model url": edits(url="not an address"),
    "own_model do": acts(do="remove"),
    "your_data days": edits(days=30),
    "your_data slug": acts(slug="not its name"),
    "export_organization": None,  # Each download is logged.
    "orgs_auditevent_changelist export": acts(),
    "orgs_member_change role": edits(),
    "websearch_blockedsite_change note": edits(note="Spam"),
    "websearch_allowedsite_change note": edits(note="Ours"),
    "leave_project": acts(),
    "revoke_token": acts(),
}
# Django's lists, confirmations and read-only pages, and allauth's pages, which belong to no organization.
NOT_OURS = re.compile(r"\w+_(changelist( (?!export).*)?|delete.*|change)|account_.*|mfa_.*|logout")
FOR_NO_ORGANIZATION = {
    *("console/new_organization.html", "sidebar.html"),
    *("orgs/join.html", "orgs/no_organization.html", "orgs/undecided.html"),
}


def every_form(target):
    browser, forms = browser_of(target.owner), {}
    for pattern in routes.every_route():
        if not re.match(r"api/|v1/|widget/|accounts/|.*changes/|.*export/", pattern):
            path, _, _ = routes.fill(pattern, target.values)
            for form in Tab(browser, f"/{path}").forms:
                first = next((name for name in form.names if name not in OF_EVERY_FORM), "")
                name = f"{resolve(form.action.partition('?')[0]).url_name} {first}".strip()
                if not NOT_OURS.fullmatch(name):
                    forms[name] = form
    return forms


def rows_of(org):
    with scopes_disabled():
        eventually(lambda: not Document.objects.filter(org=org.row, status="waiting").exists())
        return [list(model.objects.filter(org=org.row).order_by("pk").values()) for model in TENANT_MODELS]


def test_c2_every_form_is_known_names_its_organization_and_acts_once(new_org):
    target = Target(new_org())
    forms = every_form(target)
    assert forms.keys() == FORMS.keys()

    for name, known in FORMS.items():
        form = forms[name]
        assert form.values["shown_for"] == [str(target.org.row.id)], name
        if known:
            assert "shown_values" in form.values or not known["is_edit"], name
            first = form.send(**known["values"])
            once = rows_of(target.org)
            second = form.send(**known["values"])
            assert first.status_code in (200, 302), name
            assert second.headers.get("Location") == first.headers.get("Location"), name
            assert rows_of(target.org) == once, name


def test_c1_every_model_that_the_admin_edits_has_an_edit_form():
    for model_admin in site._registry.values():
        assert hasattr(model_admin.form, "shown_input"), model_admin


def test_c3_every_posting_form_in_a_template_has_the_guard():
    """Also those that the walk does not reach, as they show only in some state."""
    folder = Path(settings.BASE_DIR, "templates")
    for template in set(folder.rglob("*.html")) - set(folder.glob("account/*")):
        for form in re.findall(
            r"<form\b[^>]*(?:method=\"post\"|hx-post).*?</form>", template.read_text(), re.S
        ):
            assert "form_guard.html" in form or str(template.relative_to(folder)) in FOR_NO_ORGANIZATION, (
                template
            )
