from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.html import format_html

from agents import actions
from agents.built_in import SKILLS
from agents.integrations import admin as integrations  # noqa: F401
from agents.models import Agent, Skill
from orgs.admin_base import BaseAdmin, OrgAdmin
from orgs.admin_site import site
from orgs.models import Member


@admin.register(Agent, site=site)
class AgentAdmin(OrgAdmin):
    erases_in_batches = True
    list_display = ["handle", "name", "skill_names", "built_in"]
    list_filter = ["built_in"]
    search_fields = ["handle", "name"]
    fields = [*list_display, "instructions", "only_domains", "never_domains", "max_searches", "max_results"]

    @admin.display(description="Skills")
    def skill_names(self, agent: Agent) -> str:
        return ", ".join(SKILLS[slug][0] for slug in agent.skills) or "None"

    def get_list_display(self, request: Any) -> list[str]:
        # Only an organization's members can open the editor, and the operator is not one.
        return [*super().get_list_display(request), *(["editor"] if request.member else [])]

    @admin.display(description="Editor")
    def editor(self, agent: Agent) -> str:
        link = '<a class="text-primary-600 dark:text-primary-500" href="{}">Open {}</a>'
        return format_html(link, agent.get_absolute_url(), agent)

    def has_delete_permission(self, request: Any, obj: Agent | None = None) -> bool:
        return not (obj and obj.built_in)

    def remove(self, actor: Member, row: Agent) -> None:
        actions.delete_agent(actor=actor, agent=row)


@admin.register(Skill, site=site)
class SkillAdmin(BaseAdmin):
    list_display = fields = ["name", "description"]

    def change_view(self, request: Any, object_id: str, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if unquote(object_id) in (Skill.WEB_SEARCH, Skill.WEB_FETCH):
            return redirect("admin:web_search")
        return super().change_view(request, object_id, *args, **kwargs)
