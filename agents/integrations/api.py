from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.integrations import actions
from agents.models import Integration
from orgs.api import OrgAPIView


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


class ForAdmins(OrgAPIView):
    """An address can hold a secret, so only admins see it."""

    serializer_class = IntegrationSerializer
    ordering = "name"


class IntegrationsView(ForAdmins):
    def get(self, request: Request) -> Response:
        self.member.require_admin()
        return self.many(Integration.objects.all())

    def post(self, request: Request) -> HttpResponse:
        self.member.require_admin()
        fields = self.valid()
        return self.later(lambda: actions.add_integration(actor=self.member, **fields), status=201)


class IntegrationView(ForAdmins):
    def integration(self) -> Integration:
        integration = get_object_or_404(Integration, name=self.kwargs["name"])
        self.member.require_admin()
        return integration

    def get(self, request: Request, name: str) -> Response:
        return self.one(self.integration())

    def patch(self, request: Request, name: str) -> HttpResponse:
        """Also asks the server for its tools again."""
        integration, changes = self.integration(), self.valid(IntegrationChangeSerializer)
        with transaction.atomic():
            if "token" in changes:
                actions.set_token(actor=self.member, integration=integration, token=changes["token"])
            if "read_only_tools" in changes:
                actions.mark_read_only(
                    actor=self.member, integration=integration, tools=changes["read_only_tools"]
                )
        return self.later(lambda: actions.refresh_tools(actor=self.member, integration_id=integration.id))

    def delete(self, request: Request, name: str) -> Response:
        actions.remove_integration(actor=self.member, integration=self.integration())
        return Response(status=204)
