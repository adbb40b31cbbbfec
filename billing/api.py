from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from billing.allowance import usage
from orgs.api import OrgAPIView


class UsageSerializer(serializers.Serializer):
    used = serializers.IntegerField(help_text="Searches this month, by the whole organization.")
    allowance = serializers.IntegerField()
    resets_at = serializers.DateTimeField()
    used_by_you = serializers.IntegerField()
    your_cap = serializers.IntegerField(
        allow_null=True, help_text="Your own monthly limit, if an admin set one."
    )
    left_for_you = serializers.IntegerField()


class UsageView(OrgAPIView):
    serializer_class = UsageSerializer

    @extend_schema("get_usage", tags=["Web Search"])
    def get(self, request: Request) -> Response:
        """Get this month's searches."""
        return self.respond_with(usage(self.member.id))
