import json
from datetime import timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.utils import timezone
from django_scopes import scope
from markdown_it import MarkdownIt

from conversations.models import Conversation
from conversations.tasks import erase_expired
from orgs import keys
from orgs.actions import add_member
from orgs.models import Invitation, Member, Organization, StoredKey, Token, User
from tests.admin_pages import logged, new_email, post, words
from tests.authoring import Authored
from tests.fakes import mcp_server
from tests.fakes.brave import KEY, page
from tests.fakes.model import call, search
from tests.people import http
from tests.projects.helpers import Project, with_clerk, write
from tests.visitors import Published
from websearch.models import KeptQuery

crm = mcp_server.crm
DATA = "/admin/data/"


def fill(org, model, crm):
    """Something of every kind. What is personal or secret has "zeppelin" in it."""
    admin = org.admin
    org.configure(enabled=True, check_claims=False, keep_queries=True, blocked_domains=["spam.example"])
    admin.ok("POST", "integrations/", name="crm", url=f"{crm.url}?key=zeppelin", token="zeppelin")
    with org.scope():
        keys.store(actor=admin.member, name="brave", label="Brave key", secret=f"{KEY}-zeppelin")
    post(admin.pages(), "/admin/orgs/invitation/add/", emails=new_email(), role="member")
    agent = Authored(org, integrations=["crm"])
    agent.teach("Leaflet", "Tea is sold in tins.")
    agent.indexed()
    widget = Published(agent)
    widget.visitor().ask("A visitor asks")
    widget.visitor().ask("zeppelin", temporary="")
    agent.ask("An author tries", agent.playground())

    personal = agent.author.conversation()
    model.will(search("zeppelin"), "zeppelin [2].", call("crm__create", name="zeppelin"), "It waits.")
    agent.ask("zeppelin", personal)
    agent.author.ok("POST", f"approvals/{agent.ask('zeppelin', personal)['approvals'][0]}/reject/")

    project = with_clerk(admin)
    project.put("notes/plan.md", "Old")
    project.put("notes/plan.md", "New")
    model.will(search(), write("tea.md", "Tea [1]."), "It waits.")
    admin.ok("POST", f"approvals/{project.ask('@clerk a team asks')['approvals'][0]}/approve/")
    return project


def download(person):
    secret = "x" * 32
    cookie = f"sessionid={person.pages().session.session_key}; csrftoken={secret}"
    return http.post(f"{person.server}{DATA}export/", headers={"Cookie": cookie, "X-CSRFToken": secret})


def exported(admin):
    archive = ZipFile(BytesIO(download(admin).content))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def every_row():
    with scope(org=None):
        models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
        return {
            (model._meta.label, key)
            for model in models
            if model._meta.app_label != "sessions"
            for key in model._base_manager.values_list("pk", flat=True)
        }


def last_used(org, days):
    with org.scope():
        Conversation.objects.update(updated_at=timezone.now() - timedelta(days))


def conversations_of(org):
    erase_expired()
    with org.scope():
        return Conversation.objects.count()


def test_conversation_exports_as_markdown_with_its_sources(member, admin, brave):
    brave.will([page("a.example/tea", "Tea [and] *more*")])
    chat = member.conversation()
    member.ask("@researcher what is tea?", chat)
    response = member.request("GET", f"conversations/{chat}/export/")

    assert response.headers["Content-Disposition"] == 'attachment; filename="what-is-tea.md"'
    assert response.text.startswith(f"# what is tea?\n\n## {member.email}, ")
    assert response.text.endswith(
        "## @researcher\n\nTea is a drink [1].\n\n- [1] Tea \\[and\\] \\*more\\*, <https://a.example/tea>\n"
        "\n1 claim. Only figures were checked.\n"
    )
    assert admin.request("GET", f"conversations/{chat}/export/").status_code == 404


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('See <img src="https://x.example/p"> ![a](https://x.example/q)', "See &lt;img"),
        ("<!-- never closed\n\n```\n<b>\n```", "<code>&lt;b&gt;\n</code>"),
        ("~~~~\nnever closed", "<code>never closed\n</code>"),
        ("Use `a < b` and `<img>`", "<code>&lt;img&gt;</code>"),
    ],
)
def test_exported_text_loads_nothing_and_swallows_nothing(member, model, text, shown):
    chat = member.conversation()
    member.ok("PATCH", f"conversations/{chat}/", title="Tea")
    model.will(text)
    member.ask(text, chat)
    member.ask("Next", chat)
    html = MarkdownIt().render(member.request("GET", f"conversations/{chat}/export/").text)

    assert (html.count(shown), html.count("<h2>"), "<img" in html) == (2, 4, False)


def test_export_has_what_is_shared(org, model, crm):
    project = fill(org, model, crm)
    files = exported(org.admin)

    assert files[f"files/tea-{project.id}/notes/plan.md"] == "New"
    assert json.loads(files["data/organization.jsonl"])["slug"] == org.slug
    assert '"Old"' in files["data/file_versions.jsonl"]
    assert "sold in tins" in files["data/knowledge.jsonl"]
    titles = {text.splitlines()[0] for name, text in files.items() if name.startswith("conversations/")}
    assert titles == {"# A visitor asks", "# An author tries", "# a team asks"}
    assert len(logged(org, "organization.exported")) == 1


def test_export_has_nothing_personal_secret_or_of_another_organization(org, new_org, model, crm):
    fill(org, model, crm)
    other = new_org()
    Project(other.admin).put("other.md", "zeppelin")
    with org.scope():
        secrets = [
            *StoredKey.objects.values_list("sealed", flat=True),
            *Token.objects.values_list("digest", flat=True),
            *Invitation.objects.values_list("digest", flat=True),
        ]
    secrets += ["zeppelin", org.admin.token, org.admin.member.user.password, other.slug, str(other.row.id)]

    files = exported(org.admin)
    assert [(name, each) for name, text in files.items() for each in secrets if each in text] == []


@pytest.mark.parametrize("role", ["member", "author"])
def test_only_an_admin_exports_deletes_or_sets_retention(org, role):
    person = org.add(role)

    assert download(person).status_code == 403
    for fields in ({"slug": org.slug}, {"days": 1}):
        assert person.pages().post(DATA, fields).status_code == 403
    assert Organization.objects.get(id=org.row.id).keep_days is None


def test_deletion_leaves_no_row_and_touches_no_other_organization(new_org, model, crm):
    other = new_org()
    fill(other, model, crm)
    before = every_row()
    org = new_org()
    fill(org, model, crm)
    with org.scope():
        add_member(actor=Member.operator(org.row), email=other.admin.email, role="member")

    response = post(org.admin.pages(), DATA, slug=org.slug)

    assert "all its data have been deleted" in words(response)
    assert every_row() == before
    assert org.admin.request("GET", "usage/").status_code == 401
    assert other.admin.ask()["status"] == "done"


def test_deletion_during_a_reply_leaves_no_row(new_org, model, gate):
    before = every_row()
    org = new_org()
    model.will(["Tea ", gate, "is a drink."])
    events = org.admin.events(org.admin.send("Hello"))
    next(events)

    post(org.admin.pages(), DATA, slug=org.slug)
    gate.set()

    assert "is a drink" not in str(list(events))
    assert every_row() == before


def test_wrong_name_deletes_nothing(org, admin):
    assert "nothing was deleted" in words(post(admin.pages(), DATA, slug="other"))
    assert User.objects.filter(email=admin.email).exists()


def test_conversations_are_kept_for_ever_by_default(org, member):
    member.ask()
    last_used(org, 36_500)

    assert conversations_of(org) == 1


def test_retention_erases_old_conversations_but_no_file_and_nobody_elses(org, new_org, model, crm):
    project, other = fill(org, model, crm), new_org()
    other.admin.conversation()
    post(org.admin.pages(), DATA, days=30)
    last_used(org, 29)
    assert conversations_of(org) == 5

    last_used(org, 31)
    last_used(other, 31)
    org.admin.send("Still here", org.admin.conversation(), agent=None)

    assert (conversations_of(org), conversations_of(other)) == (1, 1)
    assert project.contents().keys() == {"notes/plan.md", "tea.md"}
    assert logged(org, "retention.changed")[0].after == {"days": 30}
    with org.scope():
        assert not KeptQuery.objects.exists()


def test_new_message_starts_the_time_again(org, admin):
    chat = admin.conversation()
    post(admin.pages(), DATA, days=30)
    last_used(org, 31)
    admin.ask("Hello", chat)

    assert conversations_of(org) == 1


def test_retention_that_would_erase_something_asks_first(org, admin):
    admin.conversation()
    last_used(org, 10)

    assert "1 conversation is already older" in words(post(admin.pages(), DATA, days=7))
    post(admin.pages(), DATA, days=5, confirmed=7)
    assert conversations_of(org) == 1
    post(admin.pages(), DATA, days=7, confirmed=7)
    assert conversations_of(org) == 0


@pytest.mark.parametrize(("typed", "kept"), [("", None), (0, 30), ("soon", 30), (36_501, 30)])
def test_empty_is_for_ever_and_nonsense_changes_nothing(org, admin, typed, kept):
    for days in (30, typed):
        post(admin.pages(), DATA, days=days)

    assert Organization.objects.get(id=org.row.id).keep_days == kept
