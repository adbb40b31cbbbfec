import asyncio
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from conversations import access, actions, review
from conversations.engine import store
from conversations.engine.follow import follow
from conversations.engine.preview import follow_with_preview
from conversations.export.markdown import as_markdown
from conversations.models import MAX_MESSAGE, Conversation, Message, Reply
from conversations.serializers import ReplySerializer, reply_json
from conversations.streams import reply_stream
from core.deferred import DeferredResponse
from core.threads import in_org
from orgs.api import OrgAPIView
from orgs.auth import access_of
from projects.api import FileSerializer

NOT_MANAGER = "Someone else started it, and you are not an admin of the project."
SENDING_ERRORS = {
    429: "You have sent too many messages and searches this minute.",
    503: "The server is writing all the replies that it can. Nothing was stored.",
}
REVIEW_ERRORS = {
    403: "You are neither the agent's author nor a project admin.",
    409: "The reply is not held.",
}


class ConversationSerializer(serializers.Serializer):
    id = serializers.UUIDField(read_only=True)
    title = serializers.CharField(read_only=True)
    updated_at = serializers.DateTimeField(read_only=True)
    project = serializers.UUIDField(
        source="project_id", required=False, allow_null=True, help_text="Absent for a personal conversation."
    )
    temporary = serializers.BooleanField(required=False, help_text="In no list, and erased within a day.")

    def to_representation(self, conversation: Conversation) -> dict[str, Any]:
        return {
            name: value
            for name, value in super().to_representation(conversation).items()
            if value is not None
        }


class TitleSerializer(serializers.Serializer):
    title = serializers.CharField(help_text="Up to 200 characters.")


class MessageSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    author = serializers.CharField()
    text = serializers.CharField()
    created_at = serializers.DateTimeField()
    is_report = serializers.BooleanField(help_text="It tells what came of an approved integration call.")
    replaced_at = serializers.DateTimeField(
        allow_null=True, help_text="When it, or one before it, was edited. No agent sees it since."
    )
    reply = serializers.SerializerMethodField()
    replies = ReplySerializer(many=True)

    def get_reply(self, message: Message) -> UUID | None:
        return next((each.id for each in message.replies.all() if not each.retried), None)


class NewMessageSerializer(serializers.Serializer):
    text = serializers.CharField(
        allow_blank=True,
        trim_whitespace=False,
        help_text=f"1 to {MAX_MESSAGE:,} characters. Each `@handle` in it answers, in turn.",
    )
    agent = serializers.CharField(
        required=False,
        allow_null=True,
        max_length=41,
        help_text="Who answers if nobody is mentioned. Null: nobody. "
        "Left out: the one that answered last, else `assistant`.",
    )


class AcceptedSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="The message's.")
    reply = serializers.UUIDField(allow_null=True, help_text="The first reply's id, if an agent answers.")


class ConversationsView(OrgAPIView):
    serializer_class = ConversationSerializer
    ordering = "-created_at"

    @extend_schema("list_conversations", responses=ConversationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List your conversations.

        Newest first, with those of your projects. Temporary ones are in no list.
        """
        return self.respond_with_page(access.listed(self.member))

    @extend_schema(
        "start_conversation", responses={201: ConversationSerializer, 404: "You are in no such project."}
    )
    def post(self, request: Request) -> Response:
        """Start a conversation."""
        return self.respond_with(
            actions.start_conversation(actor=self.member, **self.validated_data()), status=201
        )


class ConversationBaseView(OrgAPIView):
    @property
    def conversation(self) -> Conversation:
        return access.conversation(self.member, self.kwargs["id"])


class ConversationView(ConversationBaseView):
    serializer_class = ConversationSerializer

    @extend_schema("get_conversation")
    def get(self, request: Request, id: UUID) -> Response:
        """Get a conversation."""
        return self.respond_with(self.conversation)

    @extend_schema(
        "rename_conversation",
        request=TitleSerializer,
        responses={200: ConversationSerializer, 403: NOT_MANAGER},
    )
    def patch(self, request: Request, id: UUID) -> Response:
        """Rename a conversation."""
        conversation = self.conversation
        if changes := self.validated_data(TitleSerializer):
            actions.rename_conversation(actor=self.member, conversation=conversation, **changes)
        return self.respond_with(conversation)

    @extend_schema(
        "delete_conversation",
        responses={204: None, 403: NOT_MANAGER},
    )
    def delete(self, request: Request, id: UUID) -> Response:
        """Delete a conversation."""
        actions.delete_conversation(actor=self.member, conversation=self.conversation)
        return Response(status=204)


class ExportView(ConversationBaseView):
    @extend_schema("export_conversation", responses={(200, "text/markdown"): str})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Export a conversation with its sources."""
        conversation = self.conversation
        name = f"{slugify(conversation.title, allow_unicode=True)[:60] or 'conversation'}.md"
        headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
        return HttpResponse(
            as_markdown(conversation), content_type="text/markdown; charset=utf-8", headers=headers
        )


class MessagesView(ConversationBaseView):
    serializer_class = MessageSerializer

    @extend_schema("list_messages", responses=MessageSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """List messages with their replies.

        Oldest first.
        """
        return self.respond_with_page(access.with_replies(self.conversation.thread()))

    def paginate_queryset(self, queryset: Any) -> Any:
        return access.with_abandoned_failed(super().paginate_queryset(queryset) or [])

    @extend_schema(
        "send_message", request=NewMessageSerializer, responses={202: AcceptedSerializer, **SENDING_ERRORS}
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Send a message.

        The reply is written in the background. Follow its events, or ask for it until it has ended.
        """
        message, replies = actions.send_message(
            actor=self.member, conversation=self.conversation, **self.validated_data(NewMessageSerializer)
        )
        return _accepted(message, replies)


class EditSerializer(serializers.Serializer):
    text = serializers.CharField(allow_blank=True, trim_whitespace=False)


class EditView(OrgAPIView):
    serializer_class = EditSerializer

    @extend_schema(
        "edit_message",
        responses={
            202: AcceptedSerializer,
            403: "It is someone else's.",
            409: "Someone else has written since, it was edited already, or it is a study's.",
            **SENDING_ERRORS,
        },
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Edit a message and ask again.

        The text is sent as a new message. The old one, and all that followed it, is kept as replaced.
        """
        message = access.message(self.member, id)
        return _accepted(*actions.edit_message(actor=self.member, message=message, **self.validated_data()))


def _accepted(message: Message, replies: list[Reply]) -> Response:
    return Response({"id": message.id, "reply": replies[0].id if replies else None}, status=202)


class ReplyView(OrgAPIView):
    serializer_class = ReplySerializer

    @extend_schema("get_reply")
    def get(self, request: Request, id: UUID) -> Response:
        """Get a reply."""
        return Response(reply_json(access.reply(self.member, id)))


class EventSerializer(serializers.Serializer):
    """One server-sent event. More kinds may be added."""

    id = serializers.CharField(help_text="Send it as `Last-Event-ID` to resume.")
    event = serializers.CharField(
        help_text="`delta`, `step`, `source`, `notice`, `progress`, `block`, `preview` or `done`."
    )
    data = serializers.CharField(help_text="JSON.")  # type: ignore[assignment]


class EventsView(OrgAPIView):
    @extend_schema(
        "follow_reply",
        parameters=[
            OpenApiParameter("Last-Event-ID", str, "header", description="Resumes after that event."),
            OpenApiParameter(
                "preview", str, description="If present, `preview` events take the place of `delta`."
            ),
        ],
        responses={(200, "text/event-stream"): EventSerializer},
    )
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        """Follow a reply.

        Server-sent events with ids and JSON data. Joined, the `delta` events (`{text}`) equal the reply's
        `text`. The last is `done`, with the reply, whatever its status. While it runs there are also `step`,
        `source`, `notice`, `progress` and `block` events.
        """
        reply: Any = access.reply(self.member, id)
        allowed = access_of(
            request, self.member, partial(access.require_still_open, self.member, reply.project_id)
        )
        events = follow_with_preview if "preview" in request.query_params else follow
        return reply_stream(request, lambda reply, after: allowed.guard(events(reply, after=after)), reply)


class StopView(OrgAPIView):
    serializer_class = ReplySerializer

    @extend_schema("stop_reply", request=None)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Stop a reply.

        It keeps its text so far.
        """
        reply = access.reply(self.member, id)
        actions.stop_reply(reply)

        async def once_saved() -> HttpResponse:
            with suppress(TimeoutError):
                async with asyncio.timeout(5):
                    async for _ in follow(reply):
                        pass
            return JsonResponse(await in_org(reply.org_id, store.current_reply_json, reply.id))

        return DeferredResponse(once_saved)


class ReleaseView(OrgAPIView):
    @extend_schema("release_reply", request=None, responses={200: ReplySerializer, **REVIEW_ERRORS})
    def post(self, request: Request, id: UUID) -> Response:
        """Release a held reply."""
        reply = review.find(self.member, id)
        return Response(reply_json(review.decide(actor=self.member, reply=reply, release=True)))


class DiscardView(OrgAPIView):
    @extend_schema("discard_reply", request=None, responses={200: ReplySerializer, **REVIEW_ERRORS})
    def post(self, request: Request, id: UUID) -> Response:
        """Discard a held reply."""
        reply = review.find(self.member, id)
        return Response(reply_json(review.decide(actor=self.member, reply=reply, release=False)))


class AgainSerializer(serializers.Serializer):
    agent = serializers.CharField(required=False, max_length=41, help_text="Asks this agent instead.")


class RetryView(OrgAPIView):
    serializer_class = AgainSerializer

    @extend_schema(
        "retry_reply",
        responses={
            202: AcceptedSerializer,
            409: "It is still being answered, has 20 replies, or came through `/v1/`.",
            **SENDING_ERRORS,
        },
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Answer the message again."""
        reply = actions.answer_again(
            actor=self.member, reply=access.reply(self.member, id), **self.validated_data()
        )
        return Response({"id": reply.message_id, "reply": reply.id}, status=202)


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
        reply = access.reply(self.member, id)
        return self.respond_with(
            actions.save_reply(actor=self.member, reply=reply, **self.validated_data(SaveAsSerializer)),
            status=201,
        )
