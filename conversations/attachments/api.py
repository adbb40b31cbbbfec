from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from conversations import access
from conversations.attachments import actions
from conversations.models.attachments import MAX_ATTACHMENTS
from documents.base import MAX_BYTES, MAX_MEGABYTES, MAX_PAGES
from orgs.api import OrgAPIView


class AttachmentSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField(help_text="Unique in its conversation.")
    pages = serializers.IntegerField(source="page_count", help_text="Or parts, if it has no pages.")
    has_pages = serializers.BooleanField()
    unread = serializers.CharField(allow_blank=True, help_text="What could not be read.")


class NewAttachmentSerializer(serializers.Serializer):
    file = serializers.FileField(
        allow_empty_file=True,
        help_text=f"Up to {MAX_MEGABYTES} MB and {MAX_PAGES:,} pages. "
        f"A conversation can have {MAX_ATTACHMENTS} files.",
    )


class AttachmentsView(OrgAPIView):
    serializer_class = AttachmentSerializer
    parser_classes = [MultiPartParser]

    @extend_schema("list_attachments", responses=AttachmentSerializer(many=True))
    def get(self, request: Request, id: UUID) -> Response:
        """List a conversation's files."""
        return self.respond_with_page(access.conversation(self.member, id).attached())

    @extend_schema("attach_file", request=NewAttachmentSerializer, responses={201: AttachmentSerializer})
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Attach a file.

        Agents that answer in the conversation from then on can read it. Only its text is kept.
        """
        conversation = access.conversation(self.member, id)
        if len(request.FILES.getlist("file")) > 1:
            raise serializers.ValidationError({"file": ["Send one file at a time."]})
        file = self.validated_data(NewAttachmentSerializer)["file"]
        upload = {"name": file.name, "data": file.read(MAX_BYTES + 1)}
        return self.respond_later(
            lambda: actions.attach(actor=self.member, conversation=conversation, **upload), 201
        )


class AttachmentView(OrgAPIView):
    @extend_schema(
        "remove_attachment",
        responses={204: None, 403: "You did not attach it, and may not manage the conversation."},
    )
    def delete(self, request: Request, id: UUID, attachment_id: UUID) -> Response:
        """Remove a file.

        Its text is erased. Replies keep what they quoted.
        """
        conversation = access.conversation(self.member, id)
        attachment = get_object_or_404(conversation.attached(), id=attachment_id)
        actions.remove(actor=self.member, conversation=conversation, attachment=attachment)
        return Response(status=204)
