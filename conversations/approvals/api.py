"""Approvals in the REST API."""

import json
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.approvals import actions
from conversations.models import Approval
from orgs.api import OrgAPIView


class ApprovalSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    reply = serializers.UUIDField(source="reply_id")
    status = serializers.ChoiceField(
        [Approval.PENDING, Approval.APPROVED, Approval.REJECTED, Approval.EXPIRED],
        help_text="`expired` also when it was withdrawn, as it can no longer apply. `outcome` then says why.",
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

    def to_representation(self, approval: Approval) -> dict[str, Any]:
        is_withdrawn = approval.status == Approval.WITHDRAWN
        return super().to_representation(approval) | ({"status": Approval.EXPIRED} if is_withdrawn else {})

    def get_arguments(self, approval: Approval) -> dict[str, Any] | None:
        return json.loads(approval.arguments or "null")


class ApprovalsView(OrgAPIView):
    serializer_class = ApprovalSerializer

    @extend_schema("list_approvals", responses=ApprovalSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List those that wait for you."""
        return self.respond_with_page(actions.waiting_for(self.member).defer("content"))


class ApprovalBaseView(OrgAPIView):
    serializer_class = ApprovalSerializer

    @property
    def approval(self) -> Approval:
        return actions.find(self.member, self.kwargs["id"])


class ApprovalView(ApprovalBaseView):
    @extend_schema("get_approval")
    def get(self, request: Request, id: UUID) -> Response:
        """Get an approval."""
        return self.respond_with(self.approval)


class ApproveView(ApprovalBaseView):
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
        approval = actions.decide(actor=self.member, approval=self.approval, decision=Approval.APPROVED)
        if approval.tool:
            return self.respond_later(lambda: actions.make_call(actor=self.member, approval=approval))
        return self.respond_with(approval)


class RejectView(ApprovalBaseView):
    @extend_schema(
        "reject",
        request=None,
        responses={200: ApprovalSerializer, 409: "It is already decided, or it has expired."},
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Reject."""
        return self.respond_with(
            actions.decide(actor=self.member, approval=self.approval, decision=Approval.REJECTED)
        )
