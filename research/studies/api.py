from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import Conflict
from orgs.api import OrgAPIView, Pagination
from projects.paths import suggested_name
from research import access
from research.models import Step, Study
from research.plans import MAX_QUESTION, plan_of
from research.progress import Progress, with_steps
from research.studies import actions
from websearch.api import NoticeSerializer

EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
NOT_POSSIBLE = "Web Search or studies are off, or the agent cannot search."
TOO_OFTEN = "You have sent too many messages and searches this minute."
RUNNING_ERRORS = {403: f"Someone else asked for it. Or: {NOT_POSSIBLE}", 429: TOO_OFTEN}


def _texts(about: str) -> serializers.ListField:
    child = serializers.CharField(allow_blank=True, trim_whitespace=False)
    return serializers.ListField(child=child, required=False, max_length=5000, help_text=about)


class PlanSerializer(serializers.Serializer):
    steps = _texts("A report's: up to 12.")
    rows = _texts("A table's: up to 50.")
    columns = _texts("A table's: up to 12.")


class NewStudySerializer(PlanSerializer):
    kind = serializers.ChoiceField(Study.Kind.values)
    question = serializers.CharField(trim_whitespace=False, help_text=f"Up to {MAX_QUESTION:,} characters.")
    agent = serializers.CharField(required=False, max_length=41, help_text="By default, `researcher`.")
    project = serializers.UUIDField(required=False, allow_null=True)
    conversation = serializers.UUIDField(
        required=False, allow_null=True, help_text="One whose attachments it uses. By default, a new one."
    )


class StepProgressSerializer(serializers.Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    status = serializers.ChoiceField(Step.Status.values)
    reply = serializers.UUIDField(source="reply_id", allow_null=True, help_text="Its latest attempt.")
    problem = serializers.CharField(allow_blank=True)
    warning = serializers.CharField(allow_blank=True, help_text="Such as that no source names the row.")


class CellSerializer(serializers.Serializer):
    row = serializers.CharField()
    column = serializers.CharField()
    value = serializers.CharField(allow_blank=True, help_text="Empty if not found.")
    support = serializers.ChoiceField(["found", "doubtful", "not_found"])
    reason = serializers.CharField(allow_blank=True, help_text="Why it is doubtful.")
    verdict = serializers.CharField(allow_null=True, help_text="The second reader's. Only `full` confirms.")
    url = serializers.CharField(allow_blank=True)
    quote = serializers.CharField(allow_blank=True)
    page = serializers.IntegerField(allow_null=True)
    snapshot = serializers.UUIDField(source="source.snapshot.id", allow_null=True)


class StudyUsageSerializer(serializers.Serializer):
    searches = serializers.IntegerField()
    tokens = serializers.IntegerField()


class StudySerializer(serializers.Serializer):
    id = serializers.UUIDField()
    kind = serializers.ChoiceField(Study.Kind.values)
    question = serializers.CharField()
    agent = serializers.CharField()
    project = serializers.UUIDField(allow_null=True)
    conversation = serializers.UUIDField(help_text="Send a message there to ask a follow-up.")
    message = serializers.UUIDField(help_text="The question's, in that conversation.")
    status = serializers.ChoiceField(Study.Status.values)
    notice = NoticeSerializer(allow_null=True, help_text="Why it failed, or stopped by itself.")
    steps = serializers.ListField(child=serializers.CharField())
    rows = serializers.ListField(child=serializers.CharField())
    columns = serializers.ListField(child=serializers.CharField())
    max_searches = serializers.IntegerField()
    usage = StudyUsageSerializer(help_text="So far.")
    progress = StepProgressSerializer(many=True, help_text="One for each step or row.")
    reply = serializers.UUIDField(allow_null=True, help_text="The result.")
    cells = CellSerializer(many=True, help_text="Of the rows that are filled in.")

    def to_representation(self, study: Study) -> dict[str, Any]:
        progress = Progress(study)
        values: dict[str, Any] = vars(study) | {"steps": [], "rows": []} | plan_of(study)
        values |= {
            "question": study.message.text,
            "agent": study.agent.handle if study.agent else study.handle,
            "project": study.conversation.project_id,
            "conversation": study.conversation_id,
            "message": study.message_id,
            "notice": study.notice or None,
            "max_searches": study.max_searches,
            "usage": progress.usage,
            "progress": [
                vars(row.step) | {"label": row.step.label, "warning": row.warning} for row in progress.rows
            ],
            "reply": progress.result.id if progress.result else None,
            "cells": progress.cells,
        }
        return super().to_representation(values)


class FewerPerPage(Pagination):
    page_size = 20  # A table can have 600 cells.


class StudiesView(OrgAPIView):
    serializer_class = StudySerializer
    ordering = "-created_at"
    pagination_class = FewerPerPage

    @extend_schema("list_studies", responses=StudySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your reports and tables.

        Newest first and 20 at a time, with those of your projects.
        """
        found = access.studies(self.member).filter(conversation__temporary=False)
        return self.respond_with_page(found.prefetch_related(with_steps()))

    @extend_schema(
        "create_study",
        request=NewStudySerializer,
        responses={
            201: StudySerializer,
            403: NOT_POSSIBLE,
            404: "You are in no such project or conversation.",
            409: f"You have {actions.MAX_ACTIVE} under way.",
            429: TOO_OFTEN,
        },
    )
    def post(self, request: Request) -> Response:
        """Plan a report or a table.

        The model drafts the lists that you leave out. Nothing is searched until you start it.
        """
        study = actions.create_study(actor=self.member, **self.validated_data(NewStudySerializer))
        return self.respond_with(study, status=201)


class StudyBaseView(OrgAPIView):
    serializer_class = StudySerializer

    @property
    def study(self) -> Study:
        return access.study(self.member, self.kwargs["id"])


class StudyView(StudyBaseView):
    @extend_schema("get_study")
    def get(self, request: Request, id: UUID) -> Response:
        """Get a report or a table."""
        return self.respond_with(self.study)

    @extend_schema(
        "change_plan",
        request=PlanSerializer,
        responses={
            200: StudySerializer,
            403: "Someone else asked for it.",
            409: "It is being planned, or was started.",
        },
    )
    def patch(self, request: Request, id: UUID) -> Response:
        """Change the plan."""
        study = self.study
        return self.respond_with(
            actions.change_plan(actor=self.member, study=study, **self.validated_data(PlanSerializer))
        )

    @extend_schema("delete_study", responses={204: None, 403: "It is a colleague's."})
    def delete(self, request: Request, id: UUID) -> Response:
        """Delete it, with its steps and its result."""
        actions.delete_study(actor=self.member, study=self.study)
        return Response(status=204)


class StartView(StudyBaseView):
    @extend_schema(
        "start_study",
        request=None,
        responses={
            202: StudySerializer,
            400: "The plan is empty, or over a limit.",
            409: "It is done.",
            **RUNNING_ERRORS,
        },
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Start or resume it.

        Every step that is not done runs. If its plan could not be drafted, that is tried again instead.
        """
        return self.respond_with(actions.start(actor=self.member, study=self.study), status=202)


class StopView(StudyBaseView):
    @extend_schema("stop_study", request=None, responses={202: StudySerializer, 403: "It is a colleague's."})
    def post(self, request: Request, id: UUID) -> Response:
        """Stop it.

        What is finished is kept.
        """
        return self.respond_with(actions.stop(actor=self.member, study=self.study), status=202)


class FinishView(StudyBaseView):
    @extend_schema(
        "finish_study",
        request=None,
        responses={202: StudySerializer, 409: "It is running, or no step is finished.", **RUNNING_ERRORS},
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Write the result from the steps that are finished."""
        return self.respond_with(actions.finish(actor=self.member, study=self.study), status=202)


class RetryView(StudyBaseView):
    @extend_schema(
        "retry_step",
        request=None,
        responses={202: StudySerializer, 409: "The result is being written.", **RUNNING_ERRORS},
    )
    def post(self, request: Request, id: UUID, number: int) -> Response:
        """Run one step or row again.

        They are numbered from 1. The result is then written again.
        """
        return self.respond_with(
            actions.run_again(actor=self.member, study=self.study, number=number), status=202
        )


class ExcelView(StudyBaseView):
    @extend_schema("export_table", responses={(200, EXCEL): bytes, 409: "It is a report."})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Download a table as a workbook.

        Its sources are on a second sheet.
        """
        from research.studies.excel import as_excel  # XlsxWriter is slow to import.

        study = self.study
        if not study.is_table:
            raise Conflict("A report downloads as Word, from its reply.")
        name = suggested_name(study.message.text).removesuffix(".md")
        headers = {"Content-Disposition": content_disposition_header(True, f"{name}.xlsx") or ""}
        return HttpResponse(as_excel(Progress(study)), content_type=EXCEL, headers=headers)
