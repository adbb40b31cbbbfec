"""The Knowledge tab."""

from collections.abc import Awaitable, Callable
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from agents.access import require_editable
from agents.actions import change_agent
from agents.knowledge import actions
from agents.models import Agent, Document
from core.deferred import DeferredResponse
from core.forms import errors_on_form, note_response, refusal
from core.paging import page_of
from core.text import one_line
from core.threads import in_org
from orgs.auth import MemberRequest
from studio.base import agent_form_page, agent_page
from studio.forms import OwnSitesForm, PagesForm, QuestionAnswerForm, TextForm, TitleForm

FORMS = {Document.Kind.TEXT: TextForm, Document.Kind.QA: QuestionAnswerForm}
# A page takes its title from its site.
EDIT_FORMS = FORMS | {Document.Kind.FILE: TitleForm}


@agent_page
def knowledge(request: MemberRequest, agent: Agent) -> HttpResponse:
    sent = request.POST.get("kind")
    forms = {
        kind.value: form(request.POST if sent == kind else None, auto_id=f"{kind}_%s")
        for kind, form in FORMS.items()
    }
    if sent in forms and forms[sent].is_valid():
        with errors_on_form(forms[sent]):
            actions.add_text(actor=request.member, agent=agent, kind=sent, **forms[sent].cleaned_data)
            return redirect(request.path)
    words = one_line(request.GET.get("q", ""))
    documents = agent.documents.defer("text").filter(title__icontains=words).order_by("-created_at")
    counts = agent.documents.aggregate(
        all=Count("id"),
        done=Count("id", filter=~Q(status=Document.Status.WAITING)),
        pages=Count("id", filter=Q(kind=Document.Kind.PAGE)),
    )
    context = {"agent": agent, "tab": "knowledge", "words": words, "counts": counts}
    context["own_sites_form"] = OwnSitesForm(None, agent=agent)
    context |= {"forms": forms, "pages_form": PagesForm(), "page": page_of(request, documents)}
    return render(request, "studio/knowledge.html", context)


def _then_reload(
    request: MemberRequest, agent: Agent, work: Callable[[], Awaitable[None]]
) -> DeferredResponse:
    require_editable(request.member, agent)

    async def answer() -> HttpResponse:
        try:
            await work()
        except ValidationError as error:
            response = note_response("error", " ".join(error.messages))
            # Pages may have been queued before a sitemap failed.
            response["HX-Trigger"] = "partly-added"
            return response
        return HttpResponseClientRefresh()

    return DeferredResponse(answer)


@require_POST
@agent_page
def add_pages(request: MemberRequest, agent: Agent) -> HttpResponse:
    form, actor = PagesForm(request.POST), request.member
    typed = [each.strip(",;") for each in form.cleaned_data["addresses"].split()] if form.is_valid() else []
    sitemaps = [url for url in typed if url.partition("?")[0].lower().endswith((".xml", ".xml.gz"))]

    async def add() -> None:
        if not typed or len(sitemaps) > 10:
            raise ValidationError("Give the addresses of up to 500 pages, or of up to 10 sitemaps.")
        pages = [url for url in typed if url and url not in sitemaps]
        await in_org(actor.org_id, actions.add_pages, actor=actor, agent=agent, urls=pages)
        for sitemap in sitemaps:
            await actions.add_sitemap(actor=actor, agent=agent, url=sitemap)

    return _then_reload(request, agent, add)


@require_POST
@agent_page
def refresh_pages(request: MemberRequest, agent: Agent) -> HttpResponse:
    return _then_reload(request, agent, lambda: actions.refresh_pages(actor=request.member, agent=agent))


@require_POST
@agent_form_page
def save_own_sites(request: MemberRequest, agent: Agent) -> HttpResponse:
    form = OwnSitesForm(request.POST, agent=agent)
    if form.is_valid():
        with errors_on_form(form):
            change_agent(actor=request.member, agent=agent, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("knowledge", agent.id)
    messages.error(request, " ".join(str(error) for errors in form.errors.values() for error in errors))
    return refusal(redirect("knowledge", agent.id))


@agent_form_page
def document(request: MemberRequest, agent: Agent, document_id: UUID) -> HttpResponse:
    found = get_object_or_404(agent.documents, id=document_id)
    form_class = EDIT_FORMS.get(Document.Kind(found.kind))
    initial = {"title": found.title, "text": found.text}
    form = form_class(request.POST or None, initial=initial) if form_class else None
    if form and form.is_valid():
        with errors_on_form(form):
            actions.change_text(actor=request.member, document=found, **initial | form.cleaned_data)
            return redirect("knowledge", agent.id)
    return render(
        request, "studio/document.html", {"agent": agent, "tab": "knowledge", "document": found, "form": form}
    )


@require_POST
@agent_page
def remove_document(request: MemberRequest, agent: Agent, document_id: UUID) -> HttpResponse:
    actions.remove_document(actor=request.member, document=get_object_or_404(agent.documents, id=document_id))
    return redirect("knowledge", agent.id)
