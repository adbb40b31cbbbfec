from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents.access import NOT_EDITABLE, require_editable
from agents.knowledge import actions
from agents.models import Agent, Document
from documents.base import MAX_BYTES
from orgs.api import NOT_AUTHOR, OrgAPIView


class DocumentSerializer(serializers.ModelSerializer):
    class Meta:
        model = Document
        fields = ["id", "kind", "title", "url", "status", "problem", "unread", "passage_count"]


class TextSerializer(serializers.Serializer):
    title = serializers.CharField(max_length=300)
    text = serializers.CharField(max_length=5_000_000)


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    title = serializers.CharField(max_length=300, required=False, allow_blank=True)


class AgentKnowledgeView(OrgAPIView):
    serializer_class = DocumentSerializer

    def agent(self) -> Agent:
        agent = get_object_or_404(Agent, handle=self.kwargs["handle"])
        self.member.require_author()
        return agent


class KnowledgeView(AgentKnowledgeView):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema("list_knowledge", responses={200: DocumentSerializer(many=True), 403: NOT_AUTHOR})
    def get(self, request: Request, handle: str) -> Response:
        """List an agent's knowledge."""
        return self.respond_with_page(self.agent().documents.defer("text"))

    @extend_schema(
        "add_knowledge",
        request={"application/json": TextSerializer, "multipart/form-data": UploadSerializer},
        responses={201: DocumentSerializer, 403: NOT_EDITABLE},
    )
    def post(self, request: Request, handle: str) -> HttpResponse:
        """Add a text or a file.

        The agent can use it once its `status` is `ready`. `unread` names what could not be read of a file.
        """
        agent = self.agent()
        require_editable(self.member, agent)
        if not request.FILES:
            document = actions.add_text(actor=self.member, agent=agent, **self.validated_data(TextSerializer))
            return self.respond_with(document, status=201)
        fields = self.validated_data(UploadSerializer)
        upload = {
            "name": fields["file"].name,
            "data": fields["file"].read(MAX_BYTES + 1),
            "title": fields.get("title", ""),
        }
        return self.respond_later(lambda: actions.add_file(actor=self.member, agent=agent, **upload), 201)


class DocumentView(AgentKnowledgeView):
    @extend_schema("remove_knowledge", responses={204: None, 403: NOT_EDITABLE})
    def delete(self, request: Request, handle: str, id: UUID) -> Response:
        """Remove a piece of knowledge."""
        actions.remove_document(actor=self.member, document=get_object_or_404(self.agent().documents, id=id))
        return Response(status=204)
