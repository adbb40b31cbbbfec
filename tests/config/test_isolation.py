"""One walk over every route, as people who must not get at an organization's data. See routes.py."""

import secrets

import httpx
import pytest
from django.apps import apps
from django.conf import settings
from django_scopes import ScopeError, scopes_disabled

from agents.models import Skill
from billing.models import FreeTokens, Plan, Subscription
from orgs.admin_base import OrgAdmin
from orgs.admin_site import site
from orgs.models import Organization, Receipt, User
from tests.config import routes
from tests.config.routes import FOR_ADMINS, FOR_MEMBERS, FOR_OWNER
from tests.people import http

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
OUR_MODELS = [m for m in apps.get_models() if (settings.BASE_DIR / m._meta.app_label).is_dir()]
# Every other model belongs to a tenant.
OF_THE_INSTALLATION = {Organization, User, Plan, Skill, Receipt, FreeTokens}
TENANT_MODELS = [model for model in OUR_MODELS if model not in OF_THE_INSTALLATION]
# What a plain member adds to by ordinary use.
MEMBERS_ADD_TO = {
    "Conversation",
    "Project",
    "ProjectMember",
    "Token",
    "AuditEvent",
    "Month",
    "Tally",
    "TokenTally",
}
NOT_ITS_OWN_IDS = ("Plan", "User", "allowance", "Passage")  # A passage's id is a small number.
COUNTERS = {"Month", "Tally", "TokenTally"}


class Target:
    """The organization that the walk aims at."""

    def __init__(self, org):
        self.org = org
        self.owner, self.values = routes.fill_org(org)
        for model, model_admin in site._registry.items():
            self.values[f"{model._meta.model_name}_row"] = self.row_of(model, model_admin).pk

    def row_of(self, model, model_admin):
        named = {Organization: self.org.row, User: self.owner.member.user}
        if model in OF_THE_INSTALLATION:
            return named.get(model) or model.objects.last()
        with self.org.scope():
            only = {"kind": model_admin.kind} if hasattr(model_admin, "kind") else {}
            rows = model.objects.filter(**only)
            assert rows, f"Add a {model.__name__} in routes.fill_org()."
            return rows.latest("created_at")

    def rows(self):
        """Its own, and those that no org admin may change."""
        with scopes_disabled():
            tables = {m.__name__: m.objects.filter(org=self.org.row).values() for m in TENANT_MODELS}
            tables |= {
                "Organization": Organization.objects.filter(id=self.org.row.id).values(),
                "Plan": Plan.objects.values(),
                "User": User.objects.values("id", "email", "password", "is_active", "is_superuser"),
                "allowance": Subscription.objects.values("id", "plan", "allowance_override"),
            }
            return {(name, row["id"]): row for name, rows in tables.items() for row in rows}


class Visitor:
    def __init__(self, person, target, hidden):
        self.person, self.target, self.hidden = person, target, hidden
        self.sign_in()

    def sign_in(self):
        session, csrf = self.person.pages().cookies["sessionid"].value, secrets.token_hex(16)
        self.headers = {"Cookie": f"sessionid={session}; csrftoken={csrf}", "X-CSRFToken": csrf}
        # As if through a proxy, so that the walk does not use up other tests' sign-in attempts.
        self.headers["X-Forwarded-For"] = f"2001:db8:{secrets.token_hex(2)}::1"

    def call(self, method, path, body):
        is_api = path.startswith(("api/", "v1/"))
        place = "params" if method in METHODS[:3] else "json" if is_api else "data"
        headers = self.person.headers if is_api else self.headers
        with http.stream(
            method, f"{self.person.server}/{path}", headers=headers, **{place: body}
        ) as response:
            http.cookies.clear()  # Other tests use this client too.
            if "event-stream" in response.headers.get("Content-Type", ""):
                # It may never end, so it is not read. Only the owner should get this far.
                assert self.person is self.target.owner, f"{method} /{path}"
                return httpx.Response(response.status_code, request=response.request)
            response.read()
        where = f"{method} /{path} {body}"
        assert response.status_code < 500, where
        assert "CSRF" not in response.text or response.status_code != 403, where
        sent = str(response.request.url) + str(body)
        seen = response.text + str(response.headers)
        assert not [word for word in self.hidden if word in seen and word not in sent], where
        return response

    def walk(self, methods=METHODS):
        """Yields each answer, with its route and whether its path named one of the target's rows."""
        for pattern in routes.every_route():
            path, body, names_a_row = routes.fill(pattern, self.target.values)
            for method in methods:
                # A list would take the body's fields for filters.
                fields = {} if method in METHODS[:3] and routes.model_behind(pattern) else body
                yield pattern, names_a_row, self.call(method, path, fields)
                if "logout" in pattern:
                    self.sign_in()


@pytest.fixture
def target(new_org):
    return Target(new_org())


@pytest.fixture
def outsider(new_org, target):
    theirs = [str(row_id) for name, row_id in target.rows() if name not in NOT_ITS_OWN_IDS]
    return Visitor(new_org().admin, target, [FOR_MEMBERS, FOR_ADMINS, FOR_OWNER, target.org.slug, *theirs])


def is_refused(pattern, response):
    # Django's admin answers an unknown row by sending the visitor home.
    return response.status_code in (403, 404, 405) or (pattern.startswith("admin/") and response.is_redirect)


def test_an_admin_of_another_organization_sees_and_changes_nothing(target, outsider):
    before = target.rows()
    for pattern, names_a_row, response in outsider.walk():
        if names_a_row and routes.model_behind(pattern) is not Skill:
            assert is_refused(pattern, response), response.request
    assert target.rows() == before


def test_a_plain_member_gets_no_admin_page_and_nothing_of_a_colleague(target):
    member = Visitor(target.org.add("member"), target, [FOR_ADMINS, FOR_OWNER])
    before = target.rows()
    for pattern, names_a_row, response in member.walk():
        if pattern.startswith("admin/") and pattern != "admin/login/":
            assert response.status_code == 403, response.request
        elif names_a_row and not routes.how_to_call(pattern)["shared"]:
            assert is_refused(pattern, response), response.request
    after = target.rows()
    assert {name for name, row_id in before if before[name, row_id] != after.get((name, row_id))} <= COUNTERS
    assert {name for name, _ in after.keys() - before.keys()} <= MEMBERS_ADD_TO


@pytest.mark.parametrize("is_operator", [False, True])
def test_no_admin_reads_a_personal_conversation_or_a_key(target, is_operator):
    User.objects.filter(email=target.org.admin.email).update(is_superuser=is_operator)
    pages = [response.text for *_, response in Visitor(target.org.admin, target, [FOR_OWNER]).walk(["GET"])]
    assert FOR_ADMINS in "".join(pages)


def test_the_walk_aims_at_rows_that_their_owner_can_see(target):
    answers = list(Visitor(target.owner, target, []).walk(["GET"]))
    not_found = {pattern for pattern, named, answer in answers if named and answer.status_code == 404}
    # The stored digest is not the link, and the widget is not published.
    assert {each for each in not_found if not each.startswith("widget/")} == {"join/<slug:secret>/"}
    everything = "".join(answer.text for *_, answer in answers)
    assert all(word in everything for word in (FOR_MEMBERS, FOR_ADMINS, FOR_OWNER))


def test_searches_filters_and_actions_stay_inside_the_organization(target, outsider):
    before, org = target.rows(), target.org.row.id
    for model, model_admin in site._registry.items():
        path, row = routes.list_of(model), target.values[f"{model._meta.model_name}_row"]
        for query in ({"q": "zz"}, {"_facets": 1}, {"all": ""}, {"_popup": 1}, {"org__id__exact": org}):
            outsider.call("GET", path, query)
        for action in ("delete_selected", *(model_admin.actions or ())):
            chosen = {"action": action, "_selected_action": row}
            for more in ({"index": 0}, {"index": 0, "select_across": 1}, {"post": "yes"}):
                outsider.call("POST", path, chosen | more)
    assert target.rows() == before


def test_autocomplete_offers_nothing_of_another_organization(outsider):
    offered = []
    for model in apps.get_models():
        for field in (each for each in model._meta.get_fields() if each.is_relation and each.concrete):
            names = {"app_label": model._meta.app_label, "model_name": model._meta.model_name}
            response = outsider.call("GET", "admin/autocomplete/", names | {"field_name": field.name})
            offered += [each["text"] for each in response.json()["results"]] if response.is_success else []
    assert set(offered) == {outsider.person.email, "@assistant", "@researcher"}


def test_the_forms_of_an_admins_own_rows_offer_no_foreign_choice(new_org, target, outsider):
    own = Target(new_org())
    theirs = [word for word in outsider.hidden if not word.startswith("zz")] + [target.owner.email]
    visitor = Visitor(own.owner, own, theirs)
    forms = [pattern for pattern, _, response in visitor.walk(["GET"]) if "<select" in response.text]
    assert "admin/allowance/" in forms


@pytest.mark.parametrize("lookup", ["digest__startswith", "org__slug", "role__regex"])
def test_a_filter_typed_into_the_address_is_refused(admin, lookup):
    for name in ("invitation", "member"):
        assert admin.pages().get(f"/admin/orgs/{name}/", {lookup: "a"}).status_code == 400


def test_every_tenant_model_is_scoped_and_has_a_row_in_the_walk(target):
    filled = {name for name, _ in target.rows()}
    for model in TENANT_MODELS:
        assert model._meta.get_field("org").related_model is Organization, (
            f"{model.__name__} belongs to no organization."
        )
        with pytest.raises(ScopeError):
            list(model._default_manager.all())
        assert model.__name__ in filled, f"Add a {model.__name__} in routes.fill_org()."
        assert model not in site._registry or isinstance(site._registry[model], OrgAdmin)


@pytest.mark.parametrize("pattern", ["api/v1/new/", "admin/new/", "admin/orgs/member/<uuid:other>/"])
def test_the_walk_fails_on_a_route_or_parameter_that_it_does_not_know(pattern):
    with pytest.raises(LookupError, match="ROUTES"):
        routes.fill(pattern, {})


def test_no_line_outlives_its_route():
    assert set(routes.ROUTES) <= set(routes.every_route())
