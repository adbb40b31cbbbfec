import json
from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from conversations import access as chat_access
from conversations.models import Approval, Project, ProjectMember
from conversations.projects import access, actions, approvals, files
from conversations.projects.saving import save_reply
from orgs.api import Names, OrgAPIView

NOT_PROJECT_ADMIN = "You are not an admin of the project."
BAD_PATH = "That is not a file path."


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
    @extend_schema("list_projects", responses=ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your projects."""
        return self.many(self.with_people(access.projects(self.member)))

    @extend_schema("create_project", responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Create a project.

        You become its admin.
        """
        return self.show(actions.create_project(actor=self.member, **self.valid()), status=201)


class ProjectView(InProject):
    @extend_schema("get_project")
    def get(self, request: Request, id: UUID) -> Response:
        """Get a project."""
        return self.show(self.project)

    @extend_schema("change_project", responses={200: ProjectSerializer, 403: NOT_PROJECT_ADMIN})
    def patch(self, request: Request, id: UUID) -> Response:
        """Change a project."""
        return self.show(actions.change_project(actor=self.member, project=self.project, **self.valid()))

    @extend_schema("delete_project", responses={204: None, 403: NOT_PROJECT_ADMIN})
    def delete(self, request: Request, id: UUID) -> Response:
        """Delete a project."""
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

    @extend_schema("list_files", responses=FileSummarySerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """List files."""
        return self.many(files.inside(self.project, ""))


class FileView(InProject):
    serializer_class = FileSerializer

    @extend_schema("get_file", responses={200: FileSerializer, 400: BAD_PATH})
    def get(self, request: Request, id: UUID, path: str) -> Response:
        """Get a file."""
        return self.one(files.get(self.project, path).latest())

    @extend_schema("put_file", responses={200: FileSerializer, 409: "`version` is stale."})
    def put(self, request: Request, id: UUID, path: str) -> Response:
        """Create or change a file."""
        project, fields = self.project, self.valid()
        change = files.Change(path, fields["content"], fields.get("number"))
        return self.one(files.apply(project, change, author=str(self.member)))

    @extend_schema("delete_file", responses={204: None, 400: BAD_PATH})
    def delete(self, request: Request, id: UUID, path: str) -> Response:
        """Delete a file."""
        files.apply(self.project, files.Change(path, None), author=str(self.member))
        return Response(status=204)


class SaveAsSerializer(serializers.Serializer):
    path = serializers.CharField()


class SaveReplyView(OrgAPIView):
    serializer_class = FileSerializer

    @extend_schema(
        "save_reply",
        request=SaveAsSerializer,
        responses={201: FileSerializer, 409: "The file exists already."},
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Save a reply as a file of its project."""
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

    @extend_schema("list_approvals", responses=ApprovalSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List those that wait for you."""
        return self.many(approvals.waiting_for(self.member).defer("content"))


class OfApproval(OrgAPIView):
    serializer_class = ApprovalSerializer

    @property
    def approval(self) -> Approval:
        return get_object_or_404(approvals.visible_to(self.member), id=self.kwargs["id"])


class ApprovalView(OfApproval):
    @extend_schema("get_approval")
    def get(self, request: Request, id: UUID) -> Response:
        """Get an approval."""
        return self.one(self.approval)


class ApproveView(OfApproval):
    @extend_schema(
        "approve",
        request=None,
        responses={
            200: ApprovalSerializer,
            400: "The project has no room for the file at that path.",
            409: "It is already decided, it has expired, or the file has changed since.",
        },
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Approve.

        Changes the file, or makes the integration call.
        """
        approval = approvals.decide(actor=self.member, approval=self.approval, decision=Approval.APPROVED)
        if approval.tool:
            return self.later(lambda: approvals.make_call(actor=self.member, approval=approval))
        return self.one(approval)


class RejectView(OfApproval):
    @extend_schema(
        "reject",
        request=None,
        responses={200: ApprovalSerializer, 409: "It is already decided, or it has expired."},
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Reject."""
        return self.one(
            approvals.decide(actor=self.member, approval=self.approval, decision=Approval.REJECTED)
        )
