from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.integrations import actions
from agents.models import Integration
from orgs.api import NOT_ADMIN, OrgAPIView


class ToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField(allow_blank=True)


class IntegrationSerializer(serializers.ModelSerializer):
    token = serializers.CharField(
        write_only=True, required=False, allow_blank=True, help_text="Sent to the server as a bearer token."
    )
    tools = ToolSerializer(many=True, read_only=True)
    read_only_tools = serializers.ListField(child=serializers.CharField(), source="read_only", read_only=True)

    class Meta:
        model = Integration
        fields = ["name", "url", "token", "tools", "read_only_tools", "problem"]
        read_only_fields = ["problem"]


class IntegrationChangeSerializer(serializers.Serializer):
    token = serializers.CharField(allow_blank=True)
    read_only_tools = serializers.ListField(child=serializers.CharField(), max_length=1000)


class AdminOnlyView(OrgAPIView):
    """An address can hold a secret, so only admins see it."""

    serializer_class = IntegrationSerializer
    ordering = "name"


class IntegrationsView(AdminOnlyView):
    @extend_schema("list_integrations", responses={200: IntegrationSerializer(many=True), 403: NOT_ADMIN})
    def get(self, request: Request) -> Response:
        """List integrations."""
        self.member.require_admin()
        return self.respond_with_page(Integration.objects.all())

    @extend_schema("add_integration", responses={201: IntegrationSerializer, 403: NOT_ADMIN})
    def post(self, request: Request) -> HttpResponse:
        """Add an MCP server.

        Over streamable HTTP. One that is down is added all the same, with its `problem`.
        """
        self.member.require_admin()
        fields = self.validated_data()
        return self.respond_later(lambda: actions.add_integration(actor=self.member, **fields), status=201)


class IntegrationView(AdminOnlyView):
    def integration(self) -> Integration:
        integration = get_object_or_404(Integration, name=self.kwargs["name"])
        self.member.require_admin()
        return integration

    @extend_schema("get_integration", responses={200: IntegrationSerializer, 403: NOT_ADMIN})
    def get(self, request: Request, name: str) -> Response:
        """Get an integration."""
        return self.respond_with(self.integration())

    @extend_schema(
        "change_integration",
        request=IntegrationChangeSerializer,
        responses={200: IntegrationSerializer, 403: NOT_ADMIN},
    )
    def patch(self, request: Request, name: str) -> HttpResponse:
        """Change an integration.

        Also asks the server for its tools again.
        """
        integration, changes = self.integration(), self.validated_data(IntegrationChangeSerializer)
        with transaction.atomic():
            if "token" in changes:
                actions.set_token(actor=self.member, integration=integration, token=changes["token"])
            if "read_only_tools" in changes:
                actions.mark_read_only(
                    actor=self.member, integration=integration, tools=changes["read_only_tools"]
                )
        return self.respond_later(
            lambda: actions.refresh_tools(actor=self.member, integration_id=integration.id)
        )

    @extend_schema("remove_integration", responses={204: None, 403: NOT_ADMIN})
    def delete(self, request: Request, name: str) -> Response:
        """Remove an integration."""
        actions.remove_integration(actor=self.member, integration=self.integration())
        return Response(status=204)
