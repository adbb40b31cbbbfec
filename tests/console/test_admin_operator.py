import secrets

import pytest

from billing.models import Plan
from orgs.models import User
from tests.admin_pages import link_in, logged, new_email, operator_pages, post, search, stranger, words
from tests.people import PASSWORD


@pytest.fixture
def operator(server):
    return operator_pages()


def save_organization(operator, path, **fields):
    fields = {
        "name": "Acme",
        "slug": secrets.token_hex(5),
        "plan": Plan.objects.get(slug="business").id,
    } | fields
    return post(operator, f"/admin/orgs/organization/{path}/", **fields)


def test_a_new_organizations_admin_gets_in_by_the_link(operator):
    link = link_in(
        save_organization(operator, "add", admin=new_email()).text, "/accounts/password/reset/key/"
    )
    admin = stranger()
    post(admin, admin.get(link).url, password1=PASSWORD, password2=PASSWORD)
    assert "0 of 5,000 searches" in words(admin.get("/admin/"))


def test_no_password_link_is_made_for_someone_who_has_a_password(operator, admin):
    page = save_organization(operator, "add", admin=admin.email)
    assert "already has an account" in words(page)
    assert "/reset/key/" not in page.text


def test_the_operator_overrides_one_organizations_allowance(operator, org, new_org):
    save_organization(operator, f"{org.row.id}/change", slug=org.slug, allowance=7)
    assert [each.admin.ok("GET", "usage/")["allowance"] for each in (org, new_org())] == [7, 5000]
    assert [event.actor for event in logged(org, "plan.changed")] == [operator.user.email]
    assert [event.after for event in logged(org, "organization.renamed")] == [{"name": "Acme"}]


def test_an_edited_plan_applies_to_the_next_search(operator, org, admin):
    fields = {"name": "Pilot", "slug": secrets.token_hex(5), "has_web_search": "on", "max_sites": 500}
    post(operator, "/admin/billing/plan/add/", monthly_searches=1, **fields)
    org.set_plan(fields["slug"])
    plan = Plan.objects.get(slug=fields["slug"])
    assert [search(admin), search(admin)] == [None, "monthly_limit"]
    post(operator, f"/admin/billing/plan/{plan.id}/change/", monthly_searches=2, **fields)
    assert search(admin) is None
    assert [event.after for event in logged(org, "plan.edited")] == [{"monthly_searches": 2}]
    org.set_plan("business")
    plan.delete()


def test_an_org_admin_cannot_change_a_plan_or_an_allowance(org, admin):
    pages, plan = admin.pages(), Plan.objects.get(slug="business")
    assert save_organization(pages, f"{org.row.id}/change", allowance=10**6).status_code == 403
    assert post(pages, f"/admin/billing/plan/{plan.id}/change/", monthly_searches=10**6).status_code == 403
    assert admin.ok("GET", "usage/")["allowance"] == 5000


def test_the_operator_sees_all_organizations_or_manages_one(operator, org, new_org):
    other = new_org()

    def finds(person):
        return operator.get("/admin/orgs/member/", {"q": person.email}).context["cl"].result_count

    assert (finds(org.admin), finds(other.admin)) == (1, 1)
    assert "Choose Manage" in words(operator.get("/admin/web-search/", follow=True))
    post(operator, "/admin/enter/", org=org.row.id)
    assert (finds(org.admin), finds(other.admin)) == (1, 0)
    post(operator, "/admin/web-search/", do="off")
    assert logged(org, "search.settings_changed")[-1].actor == operator.user.email


def test_the_operator_cannot_lock_themselves_out(operator):
    post(operator, f"/admin/orgs/user/{operator.user.id}/change/")
    assert User.objects.filter(id=operator.user.id, is_active=True, is_superuser=True).exists()


def test_a_closed_account_loses_its_pages_and_tokens(operator, org, member):
    pages = member.pages()
    post(operator, f"/admin/orgs/user/{member.member.user_id}/change/")
    assert pages.get("/").status_code == 302
    assert member.request("GET", "usage/").status_code == 401
    assert [event.after for event in logged(org, "account.changed")] == [{"is_active": False}]


def test_a_password_link_shows_in_the_organizations_log(operator, org, member):
    page = post(
        operator, "/admin/orgs/user/", action="make_password_link", _selected_action=member.member.user_id
    )
    assert "/reset/key/" in page.text
    assert [event.target for event in logged(org, "account.password_link_made")] == [member.email]


def test_f4_a_new_plan_says_that_an_own_allowance_still_applies(operator, org):
    org.set_plan(allowance=8)
    fields = {
        "name": org.row.name,
        "slug": org.slug,
        "allowance": 8,
        "plan": Plan.objects.get(slug="enterprise").id,
    }

    page = post(operator, f"/admin/orgs/organization/{org.row.id}/change/", **fields)

    assert "own allowance of 8 searches a month, which applies in place of the plan's 50,000" in words(page)
