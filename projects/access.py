from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from orgs.models import Member
from projects.models import File, Project, ProjectMember


def project_ids(member: Member) -> Any:
    return ProjectMember.objects.filter(member=member).values("project_id")


def projects(member: Member) -> QuerySet[Project]:
    return Project.objects.filter(people__member=member)


def project(member: Member, project_id: UUID) -> Project:
    return get_object_or_404(projects(member), id=project_id)


def file(member: Member, file_id: UUID) -> File:
    return get_object_or_404(File.objects.filter(project__people__member=member), id=file_id)


def administers(member: Member, project_field: str) -> Q:
    """If every project admin has left the organization, any member of the project counts as one."""
    admins = ProjectMember.objects.filter(
        project_id=OuterRef(project_field), is_admin=True, member__is_active=True
    )
    return Q(Exists(admins.filter(member=member))) | ~Q(Exists(admins))


def is_admin(member: Member, project_id: UUID) -> bool:
    return Project.objects.filter(administers(member, "id"), id=project_id).exists()


def require_admin(member: Member, project_id: UUID) -> None:
    if not is_admin(member, project_id):
        raise PermissionDenied("Only an admin of this project can do this.")
