import json
from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from conversations import access as chat_access
from conversations.models import Approval, Project, ProjectMember
from conversations.projects import access, actions, approvals, files
from conversations.projects.saving import save_reply
from orgs.api import Names, OrgAPIView


class ProjectSerializer(serializers.Serializer):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=100)
    agents = Names("handle", help_text="Handles.")
    members = serializers.ListField(
        child=serializers.CharField(max_length=254),
        required=False,
        max_length=5000,
        help_text="E-mail addresses.",
    )
    admins = serializers.ListField(
        child=serializers.CharField(max_length=254),
        required=False,
        max_length=5000,
        help_text="E-mail addresses.",
    )

    def to_representation(self, project: Project) -> dict[str, Any]:
        people = project.people.all()
        return super().to_representation(project) | {
            "members": [str(person.member) for person in people],
            "admins": [str(person.member) for person in people if person.is_admin],
        }


class InProject(OrgAPIView):
    serializer_class: Any = ProjectSerializer

    @property
    def project(self) -> Project:
        return access.project(self.member, self.kwargs["id"])

    def with_people(self, projects: Any) -> Any:
        people = ProjectMember.objects.filter(member__is_active=True).select_related("member__user")
        return projects.prefetch_related("agents", Prefetch("people", people))

    def show(self, project: Project, status: int = 200) -> Response:
        return self.one(self.with_people(Project.objects.filter(id=project.id)).get(), status)


class ProjectsView(InProject):
    def get(self, request: Request) -> Response:
        return self.many(self.with_people(access.projects(self.member)))

    def post(self, request: Request) -> Response:
        return self.show(actions.create_project(actor=self.member, **self.valid()), status=201)


class ProjectView(InProject):
    def get(self, request: Request, id: UUID) -> Response:
        return self.show(self.project)

    def patch(self, request: Request, id: UUID) -> Response:
        return self.show(actions.change_project(actor=self.member, project=self.project, **self.valid()))

    def delete(self, request: Request, id: UUID) -> Response:
        actions.delete_project(actor=self.member, project=self.project)
        return Response(status=204)


class FileSummarySerializer(serializers.Serializer):
    path = serializers.CharField()
    version = serializers.IntegerField()
    size = serializers.IntegerField()
    from_web = serializers.BooleanField()


class FileSerializer(serializers.Serializer):
    path = serializers.CharField(source="file.path", read_only=True)
    content = serializers.CharField(allow_blank=True, trim_whitespace=False, help_text="Text, up to 1 MB.")
    version = serializers.IntegerField(
        source="number",
        required=False,
        allow_null=True,
        min_value=0,
        help_text="In a request: the version that you changed, or 0 if the file must be new.",
    )
    from_web = serializers.BooleanField(read_only=True)


class FilesView(InProject):
    serializer_class = FileSummarySerializer
    ordering = "path"

    def get(self, request: Request, id: UUID) -> Response:
        return self.many(files.inside(self.project, ""))


class FileView(InProject):
    serializer_class = FileSerializer

    def get(self, request: Request, id: UUID, path: str) -> Response:
        return self.one(files.get(self.project, path).latest())

    def put(self, request: Request, id: UUID, path: str) -> Response:
        project, fields = self.project, self.valid()
        change = files.Change(path, fields["content"], fields.get("number"))
        return self.one(files.apply(project, change, author=str(self.member)))

    def delete(self, request: Request, id: UUID, path: str) -> Response:
        files.apply(self.project, files.Change(path, None), author=str(self.member))
        return Response(status=204)


class SaveAsSerializer(serializers.Serializer):
    path = serializers.CharField()


class SaveReplyView(OrgAPIView):
    serializer_class = FileSerializer

    def post(self, request: Request, id: UUID) -> Response:
        reply = chat_access.reply(self.member, id)
        return self.one(
            save_reply(actor=self.member, reply=reply, **self.valid(SaveAsSerializer)), status=201
        )


class ApprovalSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    reply = serializers.UUIDField(source="reply_id")
    status = serializers.ChoiceField(
        [Approval.PENDING, Approval.APPROVED, Approval.REJECTED, Approval.EXPIRED]
    )
    path = serializers.CharField(allow_blank=True)
    diff = serializers.CharField(allow_blank=True, help_text="Unified. Empty for an integration call.")
    tool = serializers.CharField(source="label", allow_blank=True, help_text="For an integration call.")
    arguments = serializers.SerializerMethodField()
    outcome = serializers.CharField(allow_blank=True)
    hosts = serializers.ListField(
        child=serializers.CharField(), help_text="The sites whose text the agent had seen."
    )
    decided_by = serializers.CharField(allow_blank=True)
    expires_at = serializers.DateTimeField()

    def get_arguments(self, approval: Approval) -> dict[str, Any] | None:
        return json.loads(approval.arguments or "null")


class ApprovalsView(OrgAPIView):
    serializer_class = ApprovalSerializer

    def get(self, request: Request) -> Response:
        """Those that wait for a decision."""
        return self.many(approvals.waiting_for(self.member).defer("content"))


class ApprovalView(OrgAPIView):
    serializer_class = ApprovalSerializer

    def get(self, request: Request, id: UUID) -> Response:
        return self.one(get_object_or_404(approvals.visible_to(self.member), id=id))


class DecisionView(OrgAPIView):
    serializer_class = ApprovalSerializer
    decision = ""

    def post(self, request: Request, id: UUID) -> HttpResponse:
        approval = get_object_or_404(approvals.visible_to(self.member), id=id)
        approval = approvals.decide(actor=self.member, approval=approval, decision=self.decision)
        if approval.tool and self.decision == Approval.APPROVED:
            return self.later(lambda: approvals.make_call(actor=self.member, approval=approval))
        return self.one(approval)
