from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Prefetch
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from conversations import access as conversation_access
from orgs.api import OrgAPIView
from research import access
from research.models import Step, Watch, reported
from research.watches import actions
from websearch.api import NoticeSerializer

RUNS_SHOWN, RUNS_LISTED = 50, 5
NOT_POSSIBLE = "Web Search or watches are off, or the agent is gone."


class ScheduleSerializer(serializers.Serializer):
    every = serializers.ChoiceField(Watch.Every.values)
    at = serializers.TimeField(required=False, help_text="Such as `09:00`. By default, the time now.")
    time_zone = serializers.CharField(
        required=False, max_length=64, help_text="Such as `Europe/Paris`. By default, `X-Time-Zone` or UTC."
    )

    def validate_time_zone(self, name: str) -> str:
        try:
            return str(ZoneInfo(name))
        except (KeyError, ValueError, OSError):
            raise serializers.ValidationError("This is not a time zone, as Europe/Paris is.") from None


class NewWatchSerializer(ScheduleSerializer):
    reply = serializers.UUIDField(help_text="A finished reply that cites the web.")


class WatchChangesSerializer(ScheduleSerializer):
    paused = serializers.BooleanField()


class RunSerializer(serializers.Serializer):
    at = serializers.DateTimeField(source="created_at")
    status = serializers.SerializerMethodField()
    changed = serializers.BooleanField(allow_null=True, help_text="Null unless it is done.")
    reply = serializers.UUIDField(source="reply_id", allow_null=True)
    summary = serializers.SerializerMethodField(help_text="What changed. Its `[n]` cite the reply's sources.")
    problem = serializers.CharField(allow_blank=True)

    @extend_schema_field(serializers.ChoiceField(["running", "done", "failed"]))
    def get_status(self, run: Step) -> str:
        return (
            "running" if run.status in Step.ACTIVE else "done" if run.status == Step.Status.DONE else "failed"
        )

    def get_summary(self, run: Any) -> str:
        return reported(run.answer, "report_changes").get("summary", "") if run.watch.is_readable else ""


class WatchSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    page = serializers.CharField(source="get_absolute_url", help_text="Where people see it.")
    reply = serializers.UUIDField(source="reply_id")
    every = serializers.ChoiceField(Watch.Every.values)
    at = serializers.CharField(help_text="The time of day.")
    time_zone = serializers.CharField()
    next_run_at = serializers.DateTimeField(allow_null=True, help_text="Null while it is paused.")
    paused = serializers.BooleanField(source="is_paused")
    notice = serializers.SerializerMethodField(help_text="Why it paused by itself.")
    max_searches = serializers.IntegerField(help_text="In a month.")
    runs = RunSerializer(
        source="latest_runs", many=True, help_text=f"Newest first: {RUNS_SHOWN}, or {RUNS_LISTED} in a list."
    )

    @extend_schema_field(NoticeSerializer(allow_null=True))
    def get_notice(self, watch: Watch) -> dict[str, str] | None:
        return watch.notice or None


class WatchBaseView(OrgAPIView):
    serializer_class = WatchSerializer
    ordering = "-created_at"

    def watches(self, runs_each: int = RUNS_SHOWN) -> Any:
        runs = Step.objects.select_related("answer").order_by("-created_at")
        runs = runs.defer(*(f"answer__{name}" for name in ("text", "html", "claims", "sources")))
        return access.watches(self.member).prefetch_related(Prefetch("runs", runs[:runs_each], "latest_runs"))

    def respond_with_watch(self, id: UUID, status: int = 200) -> Response:
        watch = get_object_or_404(self.watches(), id=id)
        # After its runs, so that a run that has paused it is never shown without the pause.
        watch.refresh_from_db(fields=["next_run_at", "notice"])
        return self.respond_with(watch, status)


class WatchesView(WatchBaseView):
    @extend_schema("list_watches", responses=WatchSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your watches."""
        return self.respond_with_page(self.watches(RUNS_LISTED))

    @extend_schema(
        "create_watch",
        request=NewWatchSerializer,
        responses={201: WatchSerializer, 403: NOT_POSSIBLE, 404: "There is no such reply."},
    )
    def post(self, request: Request) -> Response:
        """Watch a reply.

        Its question is asked again, as you, and you are told if anything of substance has changed.
        """
        fields = self.validated_data(NewWatchSerializer)
        fields["reply"] = conversation_access.reply(self.member, fields["reply"])
        return self.respond_with_watch(actions.create_watch(actor=self.member, **fields).id, 201)


class WatchView(WatchBaseView):
    @extend_schema("get_watch")
    def get(self, request: Request, id: UUID) -> Response:
        """Get a watch with its runs."""
        return self.respond_with_watch(id)

    @extend_schema(
        "change_watch", request=WatchChangesSerializer, responses={200: WatchSerializer, 403: NOT_POSSIBLE}
    )
    def patch(self, request: Request, id: UUID) -> Response:
        """Change its schedule, pause it or resume it."""
        watch = access.watch(self.member, id)
        actions.change_watch(actor=self.member, watch=watch, **self.validated_data(WatchChangesSerializer))
        return self.respond_with_watch(id)

    @extend_schema("delete_watch", responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Delete a watch with its runs."""
        actions.delete_watch(actor=self.member, watch=access.watch(self.member, id))
        return Response(status=204)


class RunView(WatchBaseView):
    @extend_schema(
        "run_watch",
        request=None,
        responses={202: WatchSerializer, 429: "You have sent too many messages and searches this minute."},
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Run it now.

        Nothing more is started if it is running.
        """
        actions.run_now(actor=self.member, watch=access.watch(self.member, id))
        return self.respond_with_watch(id, 202)
