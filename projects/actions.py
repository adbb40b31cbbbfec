from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from agents.actions import agents_by_handle
from agents.models import Agent
from core.erasing import erase
from core.text import one_line
from orgs.access import announce_change
from orgs.audit import record, record_change
from orgs.models import Member
from projects import access
from projects.models import Project, ProjectMember

Names = list[str] | None


@transaction.atomic
def create_project(
    *, actor: Member, name: str, agents: Names = None, members: Names = None, admins: Names = None
) -> Project:
    project = Project.objects.create(org_id=actor.org_id, name=_valid_name(name))
    ProjectMember.objects.create(org_id=actor.org_id, project=project, member=actor, is_admin=True)
    agents = [Agent.ASSISTANT] if agents is None else agents
    return change_project(
        actor=actor, project=project, agents=agents, members=members, admins=[str(actor), *(admins or [])]
    )


@transaction.atomic
def change_project(
    *,
    actor: Member,
    project: Project,
    name: str | None = None,
    agents: Names = None,
    members: Names = None,
    admins: Names = None,
) -> Project:
    project = lock(project)
    access.require_admin(actor, project.id)
    before = summary(project)
    if name is not None:
        project.name = _valid_name(name)
        project.save()
    if agents is not None:
        try:
            project.agents.set(agents_by_handle(agents))
        except ValidationError as error:
            raise ValidationError({"agents": error.messages}) from None
    if members is not None or admins is not None:
        _set_people(actor, project, before["members"] if members is None else members, admins)
    record_change(actor, "project.changed", project, before=before, after=summary(project))
    return project


def _set_people(actor: Member, project: Project, emails: list[str], admin_emails: Names) -> None:
    """Admins are members too, and a project is never left without one."""
    members = _members_by_email(emails, "members")
    if admin_emails is None:
        present = project.people.filter(is_admin=True, member__in=members)
        admins = {person.member for person in present.select_related("member")} or {actor}
    elif not (admins := _members_by_email(admin_emails, "admins")):
        raise ValidationError({"admins": "A project needs an admin."})
    if project.people.exclude(member__in=members | admins).delete()[0]:
        announce_change(actor.org_id)
    ProjectMember.objects.bulk_create(
        [
            ProjectMember(org_id=project.org_id, project=project, member=m, is_admin=m in admins)
            for m in members | admins
        ],
        update_conflicts=True,
        unique_fields=["project", "member"],
        update_fields=["is_admin"],
    )


def _members_by_email(emails: list[str], field: str) -> set[Member]:
    wanted = {email.lower() for email in emails}
    found = set(Member.objects.filter(user__email__in=wanted, is_active=True).select_related("user"))
    if missing := wanted - set(map(str, found)):
        raise ValidationError({field: f"{min(missing)} is not a member of your organization."})
    return found


def summary(project: Project) -> dict[str, Any]:
    people = sorted(
        project.people.filter(member__is_active=True).values_list("member__user__email", "is_admin")
    )
    return {
        "name": project.name,
        "agents": [agent.handle for agent in project.agents.all()],
        "members": [email for email, _ in people],
        "admins": [email for email, is_admin in people if is_admin],
    }


@transaction.atomic
def leave_project(*, actor: Member, project: Project) -> None:
    others = lock(project).people.filter(member__is_active=True).exclude(member=actor)
    if not others.filter(is_admin=True).exists() and access.is_admin(actor, project.id):
        raise ValidationError("Make someone else an admin first, or delete the project.")
    project.people.filter(member=actor).delete()
    record(actor, "project.left", project)
    announce_change(actor.org_id)


def delete_project(*, actor: Member, project: Project) -> None:
    access.require_admin(actor, project.id)
    record(actor, "project.deleted", project)
    erase(Project.objects.filter(id=project.id), last=[ProjectMember])
    announce_change(actor.org_id)


def lock(project: Project) -> Project:
    """Locks the project's row, to serialize changes to the project and its files."""
    return get_object_or_404(Project.objects.select_for_update(no_key=True), id=project.id)


def _valid_name(name: str) -> str:
    name = one_line(name)
    if not 0 < len(name) <= 100:
        raise ValidationError({"name": "A project's name has 1 to 100 characters."})
    return name
