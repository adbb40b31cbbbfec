"""What the isolation walk knows: a filled organization, and how to aim each route at it.

A new route needs one line in ROUTES. A new tenant model needs one line in `fill_org`.
"""

import re
import secrets

from django.urls import get_resolver
from django.utils import timezone

from agents.knowledge.actions import add_text
from agents.models import Agent, Integration, OwnModel
from billing.actions import set_cap
from billing.models import StripeCustomer, StripeSubscription
from conversations.actions import start_playground
from conversations.engine import snapshots
from conversations.models import Approval, Attachment, Conversation, Message, Reply
from documents.index import DocumentIndex
from gateways.models import Widget
from orgs import invitations
from orgs.admin_site import site
from orgs.models import Invitation
from orgs.notifications import notify
from projects.models import File
from research.models import Study, Watch
from tests.fakes.brave import KEY
from websearch import actions as search_actions
from websearch.fetch import FetchedPage
from websearch.keys import set_org_key
from websearch.models import KeptQuery, Kind

# Words planted in the organization's rows, by who may read them.
FOR_MEMBERS, FOR_ADMINS, FOR_OWNER = "zzmembers", "zzadmins", "zzowner"


def fill_org(org):
    """Fills the organization, and returns the values that ROUTES can name in {braces}."""
    org.row.name = FOR_MEMBERS
    org.row.save()
    org.configure(enabled=True, check_claims=False)
    owner = org.add("admin", f"{FOR_ADMINS}-{secrets.token_hex(4)}@example.com")
    owner.ok("POST", "agents/", handle=FOR_MEMBERS, name=FOR_MEMBERS)
    owner.ask(f"@researcher {FOR_OWNER}")
    project = owner.ok("POST", "projects/", name=FOR_ADMINS)["id"]
    owner.ok("PUT", f"projects/{project}/files/notes.md", content=FOR_ADMINS)
    actor = owner.member
    with org.scope():
        for kind in Kind.values:
            name = f"{FOR_MEMBERS}-{kind}.example"
            search_actions.add_sites(actor=actor, kind=kind, sites=[name], notes={name: FOR_ADMINS})
        invitations.invite(actor=actor, email=f"{FOR_ADMINS}@example.com", role="admin", base_url="")
        set_org_key(actor=actor, provider="brave", secret=f"{KEY}-{FOR_OWNER}")
        set_cap(actor=actor, member=actor, searches=7)
        StripeCustomer.objects.create(org=org.row, stripe_id=f"cus_{org.slug}")
        ended = {"status": "canceled", "started_at": timezone.now(), "period_ends_at": timezone.now()}
        StripeSubscription.objects.create(org=org.row, stripe_id=f"sub_{org.slug}", **ended)
        integration = Integration.objects.create(org=org.row, name="crm", url=f"{org.server}/{FOR_ADMINS}")
        OwnModel.objects.create(org=org.row, url=f"{org.server}/{FOR_ADMINS}", default_model="ours")
        approval = Approval.objects.create(org=org.row, reply=Reply.objects.get(), label=FOR_OWNER)
        agent = Agent.objects.get(built_in=False)
        document = add_text(actor=actor, agent=agent, title=FOR_ADMINS, text=FOR_ADMINS)
        widget = Widget.objects.create(org=org.row, agent=agent, greeting=FOR_ADMINS)
        KeptQuery.objects.create(org=org.row, reply_id=Reply.objects.get().id, step=0, text=FOR_OWNER)
        conversation = Conversation.objects.get()
        owner.attach(conversation.id, f"{FOR_OWNER}.txt", FOR_OWNER)
        read = FetchedPage(
            "https://a.example/tea",
            "a.example",
            FOR_OWNER,
            DocumentIndex([FOR_OWNER], has_pages=False),
            ("a.example",),
            timezone.now(),
        )
        reply = Reply.objects.get()
        reply.sources[0]["snapshot"] = snapshots.keep(reply, read)
        reply.save()
        own = {
            "org": org.row,
            "owner": actor,
            "conversation": conversation,
            "time_zone": "UTC",
            "agent": reply.agent,
        }
        plan = {"items": [FOR_OWNER], "columns": [FOR_OWNER], "started_at": timezone.now()}
        study = Study.objects.create(**own, **plan, message=reply.message, kind="table", status="stopped")
        study.steps.create(org=org.row, role="item", number=1, status="stopped")
        watch = Watch.objects.create(**own, reply=reply, every="day", at="09:00", since="2027-01-01")
        notify(actor, FOR_OWNER, "/")
        return owner, {
            "study": study.id,
            "watch": watch.id,
            "snapshot": reply.sources[0]["snapshot"]["id"],
            "attachment": Attachment.objects.get().id,
            "agent_id": agent.id,
            "document": document.id,
            "widget": widget.id,
            "playground": start_playground(actor=actor, agent=agent).id,
            "project": project,
            "file": File.objects.get().id,
            "approval": approval.id,
            "integration": integration.id,
            "integration_name": integration.name,
            "org": org.row.id,
            "member": actor.id,
            "email": owner.email,
            "token": actor.tokens.get().id,
            "agent": agent.handle,
            "conversation": conversation.id,
            "message": Message.objects.get().id,
            "reply": Reply.objects.get().id,
            "invitation_digest": Invitation.objects.get().digest,
        }


def route(body=None, *, shared=False, **parameters):
    """`body` is what a write would succeed with, and is also sent as the query string.

    A route with a parameter in braces has to refuse outsiders, and plain members too unless `shared`.
    """
    return {"body": body or {}, "shared": shared, "parameters": parameters}


A_FILE = {"path": "planted.md", "content": "planted"}
AN_AGENT = {"name": "Taken", "handle": "taken", "key": "taken", "addresses": "a.example", "colour": "#000000"}
AGENT_PAGES = (
    *("", "settings/", "web-search/", "key/", "duplicate/", "archive/", "playground/", "conversations/"),
    *(
        "knowledge/",
        "knowledge/pages/",
        "knowledge/refresh/",
        "knowledge/own-sites/",
        "publish/",
        "appearance/",
        "appearance/preview/",
    ),
)
WIDGET_PAGES = ("", "loader.js", "thread/", "send/")
ROUTES = {
    "api/v1/conversations/": route(),
    "api/v1/conversations/<uuid:id>/": route({"title": "taken"}, id="{conversation}"),
    "api/v1/conversations/<uuid:id>/messages/": route({"text": "hello"}, id="{conversation}"),
    "api/v1/conversations/<uuid:id>/attachments/": route(id="{conversation}"),
    "api/v1/conversations/<uuid:id>/attachments/<uuid:attachment_id>/": route(
        id="{conversation}", attachment_id="{attachment}"
    ),
    "attachments/<uuid:id>/": route(id="{attachment}"),
    "c/<uuid:id>/attached/": route(id="{conversation}"),
    "api/v1/messages/<uuid:id>/edit/": route({"text": "taken"}, id="{message}"),
    "api/v1/replies/<uuid:id>/recheck/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/export.docx": route(id="{reply}"),
    "api/v1/snapshots/<uuid:id>/": route(id="{snapshot}"),
    "snapshots/<uuid:id>/": route(id="{snapshot}"),
    "replies/<uuid:id>/sources/<int:number>/": route(id="{reply}", number="1"),
    "replies/<uuid:id>/print/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/events/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/stop/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/retry/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/save/": route(A_FILE, id="{reply}"),
    "api/v1/studies/": route({"kind": "report", "question": "why", "conversation": "{conversation}"}),
    **{
        f"api/v1/studies/<uuid:id>/{action}": route({"rows": ["taken"]}, id="{study}", number="1")
        for action in ("", "start/", "stop/", "finish/", "steps/<int:number>/retry/", "export.xlsx")
    },
    **{
        f"studies/<uuid:id>/{page}": route(id="{study}", number="1")
        for page in ("", "card/", "steps/<int:number>/")
    },
    "api/v1/watches/": route({"reply": "{reply}", "every": "day"}),
    "api/v1/watches/<uuid:id>/": route({"every": "week"}, id="{watch}"),
    "api/v1/watches/<uuid:id>/run/": route(id="{watch}"),
    "watches/": route(),
    "watches/<uuid:id>/": route(id="{watch}"),
    "replies/<uuid:id>/watch/": route(id="{reply}"),
    "admin/research/": route({"max_steps": 1, "max_rows": 1, "max_columns": 1, "org": "{org}"}),
    "api/v1/web-search/": route({"enabled": False, "blocked_domains": [], "org": "{org}"}),
    "api/v1/search/": route({"query": "tea"}),
    "api/v1/usage/": route({"allowance": 1}),
    "api/v1/agents/": route({"handle": "planted", "name": "Planted", "org": "{org}"}),
    "api/v1/agents/<slug:handle>/": route({"name": "Taken"}, handle="{agent}", shared=True),
    "api/v1/integrations/": route(),
    "api/v1/integrations/<slug:name>/": route({"token": "taken"}, name="{integration_name}"),
    "api/v1/model-notice/": route(),
    "api/v1/projects/": route({"name": "Mine"}),
    "api/v1/projects/<uuid:id>/": route({"name": "Taken"}, id="{project}"),
    "api/v1/projects/<uuid:id>/files/": route(id="{project}"),
    "api/v1/projects/<uuid:id>/move/": route({"path": "notes.md", "to": "taken.md"}, id="{project}"),
    "api/v1/projects/<uuid:id>/files/<path:path>": route(A_FILE, id="{project}", path="notes.md"),
    "api/v1/approvals/": route(),
    "api/v1/approvals/<uuid:id>/": route(id="{approval}"),
    "api/v1/approvals/<uuid:id>/approve/": route(id="{approval}"),
    "api/v1/approvals/<uuid:id>/reject/": route(id="{approval}"),
    "api/v1/conversations/<uuid:id>/export/": route(id="{conversation}"),
    "api/v1/replies/<uuid:id>/release/": route(id="{reply}"),
    "api/v1/replies/<uuid:id>/discard/": route(id="{reply}"),
    "api/v1/agents/<slug:handle>/knowledge/": route({"title": "a", "text": "planted"}, handle="{agent}"),
    "api/v1/agents/<slug:handle>/knowledge/<uuid:id>/": route(handle="{agent}", id="{document}"),
    "api/v1/schema/": route(),
    "api/v1/docs/": route(),
    "api/v1/": route(),
    "v1/chat/completions/?": route(),
    "v1/models/?": route(),
    "v1/models/<path:handle>": route(handle="{agent}", shared=True),
    "v1/": route(),
    # It is not published, so it is as closed as any other page.
    **{f"widget/<uuid:widget_id>/{p}": route({"text": "hi"}, widget_id="{widget}") for p in WIDGET_PAGES},
    **{
        f"widget/<uuid:widget_id>/replies/<uuid:id>/{page}/": route(
            {"rating": 1}, widget_id="{widget}", id="{reply}"
        )
        for page in ("events", "stop", "rate")
    },
    "agents/": route({"handle": "planted", "name": "Planted"}),
    **{f"agents/<uuid:agent_id>/{page}": route(AN_AGENT, agent_id="{agent_id}") for page in AGENT_PAGES},
    "agents/<uuid:agent_id>/knowledge/<uuid:document_id>/": route(
        {"title": "taken", "text": "taken"}, agent_id="{agent_id}", document_id="{document}"
    ),
    "agents/<uuid:agent_id>/knowledge/<uuid:document_id>/remove/": route(
        agent_id="{agent_id}", document_id="{document}"
    ),
    "agents/<uuid:agent_id>/conversations/<uuid:id>/": route(agent_id="{agent_id}", id="{playground}"),
    "held/<uuid:id>/": route(id="{reply}"),
    "admin/private-terms/": route({"private_terms": "planted", "org": "{org}"}),
    "admin/data/": route({"days": 1, "org": "{org}"}),
    "admin/data/export/": route({"org": "{org}"}),
    "healthz": route(),
    "readyz": route(),
    "metrics": route(),
    "": route(),
    "c/": route({"q": "zz"}),
    "c/<uuid:id>/": route(id="{conversation}"),
    "messages/<uuid:id>/": route(id="{message}"),
    "c/<uuid:id>/latest/": route(id="{conversation}"),
    "c/<uuid:id>/changes/": route(id="{conversation}"),
    "projects/": route({"name": "Mine"}),
    "projects/<uuid:id>/": route(id="{project}"),
    "projects/<uuid:id>/new/": route(id="{project}"),
    "projects/<uuid:id>/settings/": route({"name": "Taken"}, id="{project}"),
    "projects/<uuid:id>/leave/": route(id="{project}"),
    "projects/<uuid:id>/files/": route(id="{project}"),
    "projects/<uuid:id>/upload/": route(id="{project}"),
    "projects/<uuid:id>/new-file/": route(A_FILE, id="{project}"),
    "projects/<uuid:id>/file/<path:path>": route(A_FILE, id="{project}", path="notes.md"),
    "projects/<uuid:id>/edit/<path:path>": route(A_FILE, id="{project}", path="notes.md"),
    "projects/<uuid:id>/history/<path:path>": route(A_FILE, id="{project}", path="notes.md"),
    "projects/<uuid:id>/change/<path:path>": route(A_FILE, id="{project}", path="notes.md"),
    "projects/<uuid:id>/move/<path:path>": route({"name": "taken.md"}, id="{project}", path="notes.md"),
    "files/<uuid:id>/": route(id="{file}"),
    "inbox/": route(),
    "inbox/<uuid:id>/": route(id="{approval}"),
    "account/": route(),
    "account/new-organization/": route({"name": "New"}),
    "account/switch/": route({"org": "{org}"}),
    "account/keep-or-leave/": route({"org": "{org}"}),
    "admin/password-links/": route(),
    "account/tokens/": route({"name": "Mine", "member": "{member}"}),
    "account/tokens/<uuid:id>/revoke/": route(id="{token}"),
    "join/<slug:secret>/": route({"password": "a long new password"}, secret="{invitation_digest}"),
    "admin/": route({"org": "{org}"}),
    "admin/enter/": route({"org": "{org}"}),
    "admin/web-search/": route({"do": "remove_key", "org": "{org}"}),
    "admin/web-search/test/<slug:provider>/": route(provider="brave"),
    "admin/sites/<slug:kind>/add/": route({"confirmed": '[["planted.example", ""]]'}, kind="blocked"),
    "admin/sites/block/": route({"site": "planted.example"}),
    "admin/sites/test/": route({"address": "a.example"}),
    "admin/allowance/": route({"member": "{member}", "searches": 1, "allowance": 1}),
    "admin/plans/": route({"plan": "enterprise", "org": "{org}"}),
    "stripe/webhook/": route({"type": "invoice.paid"}),
    "admin/invite/": route({"emails": "planted@example.com", "role": "admin", "org": "{org}"}),
    "admin/integrations/new/": route(),
    "admin/integrations/<uuid:id>/": route({"do": "mark"}, id="{integration}"),
    "admin/model/": route({"do": "remove", "org": "{org}"}),
    "admin/model/test/": route(),
    "admin/login/": route(),
    "admin/logout/": route(),
    "admin/search/": route({"s": "zz", "extended": 1}),
    "admin/autocomplete/": route(),
    "admin/jsi18n/": route(),
    "admin/<app_label>/": route(app_label="orgs"),
    "admin/<url>": route(url="nothing"),
}
# These take no organization's rows, but a signed-in person could aim them at someone else's account.
ACCOUNTS = route({"email": "{email}", "password1": "a long new password"}, key="wrong", uidb36="1")
# Every field that an admin's form could have.
ADMIN_FORM = {
    "name": "Taken",
    "slug": "taken",
    "note": "taken",
    "role": "member",
    "email": "taken@example.com",
    "is_superuser": "on",
    "allowance": 1,
    "monthly_searches": 1,
    "max_sites": 1,
    "post": "yes",
    "export": "csv",
}


def every_route(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + re.sub(r"\(\?P(<\w+>)[^)]*\)", r"\1", str(each.pattern)).strip("^$")
        if hasattr(each, "url_patterns"):
            yield from every_route(each.url_patterns, pattern)
        else:
            yield pattern


def list_of(model):
    return f"admin/{model._meta.app_label}/{model._meta.model_name}/"


def model_behind(pattern):
    return next((model for model in site._registry if pattern.startswith(list_of(model))), None)


def how_to_call(pattern):
    if pattern in ROUTES:
        return ROUTES[pattern]
    if pattern.startswith("accounts/"):
        return ACCOUNTS
    if model := model_behind(pattern):
        return route(ADMIN_FORM, object_id=f"{{{model._meta.model_name}_row}}")
    raise LookupError(f"Add a line for {pattern!r} to ROUTES in tests/config/routes.py.")


def fill(pattern, values):
    """The path, the body, and whether the path names one of the organization's rows."""
    line = how_to_call(pattern)

    def parameter(found):
        if found[1] not in line["parameters"]:
            raise LookupError(f"Say in ROUTES what to put for <{found[1]}> in {pattern!r}.")
        return line["parameters"][found[1]]

    path = re.sub(r"<(?:\w+:)?(\w+)>", parameter, pattern)
    body = {k: v.format(**values) if isinstance(v, str) else v for k, v in line["body"].items()}
    return path.format(**values), body, "{" in path
