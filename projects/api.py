from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from orgs.api import NamesField, OrgAPIView
from projects import access, actions, files, moves
from projects.models import Project, ProjectMember

NOT_PROJECT_ADMIN = "You are not an admin of the project."
BAD_PATH = "That is not a file path."


def _emails_field() -> serializers.ListField:
    email = serializers.CharField(max_length=254)
    return serializers.ListField(child=email, required=False, max_length=5000, help_text="E-mail addresses.")


class ProjectSerializer(serializers.Serializer):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=100)
    agents = NamesField("handle", help_text="Handles.")
    members = _emails_field()
    admins = _emails_field()

    def to_representation(self, project: Project) -> dict[str, Any]:
        people = project.people.all()
        return super().to_representation(project) | {
            "members": [str(person.member) for person in people],
            "admins": [str(person.member) for person in people if person.is_admin],
        }


class ProjectBaseView(OrgAPIView):
    serializer_class: Any = ProjectSerializer

    @property
    def project(self) -> Project:
        return access.project(self.member, self.kwargs["id"])

    def with_people(self, projects: Any) -> Any:
        people = ProjectMember.objects.filter(member__is_active=True).select_related("member__user")
        return projects.prefetch_related("agents", Prefetch("people", people))

    def show(self, project: Project, status: int = 200) -> Response:
        return self.respond_with(self.with_people(Project.objects.filter(id=project.id)).get(), status)


class ProjectsView(ProjectBaseView):
    @extend_schema("list_projects", responses=ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your projects."""
        return self.respond_with_page(self.with_people(access.projects(self.member)))

    @extend_schema("create_project", responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Create a project.

        You become its admin.
        """
        return self.show(actions.create_project(actor=self.member, **self.validated_data()), status=201)


class ProjectView(ProjectBaseView):
    @extend_schema("get_project")
    def get(self, request: Request, id: UUID) -> Response:
        """Get a project."""
        return self.show(self.project)

    @extend_schema("change_project", responses={200: ProjectSerializer, 403: NOT_PROJECT_ADMIN})
    def patch(self, request: Request, id: UUID) -> Response:
        """Change a project."""
        return self.show(
            actions.change_project(actor=self.member, project=self.project, **self.validated_data())
        )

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
    unread = serializers.CharField(
        read_only=True, help_text="What could not be read of an uploaded document."
    )
    page = serializers.CharField(
        source="file.get_absolute_url", read_only=True, help_text="The address of its page, without the host."
    )


class MoveSerializer(serializers.Serializer):
    path = serializers.CharField(trim_whitespace=False, help_text="A file or a folder.")
    to = serializers.CharField(trim_whitespace=False, help_text="Its whole new path.")
    version = serializers.IntegerField(
        source="base",
        required=False,
        allow_null=True,
        min_value=1,
        help_text="A file's version, as you read it.",
    )


class MovedSerializer(serializers.Serializer):
    files = FileSummarySerializer(many=True)


class FilesView(ProjectBaseView):
    serializer_class = FileSummarySerializer
    ordering = "path"

    @extend_schema("list_files", responses=FileSummarySerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """List files."""
        return self.respond_with_page(files.inside(self.project, ""))


class FileView(ProjectBaseView):
    serializer_class = FileSerializer

    @extend_schema("get_file", responses={200: FileSerializer, 400: BAD_PATH})
    def get(self, request: Request, id: UUID, path: str) -> Response:
        """Get a file."""
        return self.respond_with(files.get(self.project, path).latest())

    @extend_schema("put_file", responses={200: FileSerializer, 409: "`version` is stale."})
    def put(self, request: Request, id: UUID, path: str) -> Response:
        """Create or change a file."""
        project, fields = self.project, self.validated_data()
        change = files.Change(path, fields["content"], fields.get("number"))
        return self.respond_with(files.apply(project, change, author=str(self.member)))

    @extend_schema("delete_file", responses={204: None, 400: BAD_PATH})
    def delete(self, request: Request, id: UUID, path: str) -> Response:
        """Delete a file."""
        files.apply(self.project, files.Change(path, None), author=str(self.member))
        return Response(status=204)


class MoveView(ProjectBaseView):
    serializer_class = MovedSerializer

    @extend_schema(
        "move_file",
        request=MoveSerializer,
        responses={200: MovedSerializer, 409: "`version` is stale, or a file is in the way."},
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Rename or move a file or a folder.

        Each file keeps its history and gets a new version. A folder moves whole or not at all.
        """
        project, fields = self.project, self.validated_data(MoveSerializer)
        return self.respond_with({"files": moves.move(actor=self.member, project=project, **fields)})
