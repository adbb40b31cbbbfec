from dataclasses import asdict

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from billing.allowance import usage
from billing.models import Subscription
from billing.tokens import Budget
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
    tokens_used = serializers.IntegerField(
        help_text="Of the operator's model, this month, by the whole organization."
    )
    token_allowance = serializers.IntegerField(allow_null=True, help_text="Null if there is no limit.")
    tokens_used_by_you = serializers.IntegerField()
    your_token_cap = serializers.IntegerField(allow_null=True)


class UsageView(OrgAPIView):
    serializer_class = UsageSerializer

    @extend_schema("get_usage", tags=["Web Search"])
    def get(self, request: Request) -> Response:
        """Get this month's searches and model tokens."""
        searches, tokens = usage(self.member.id), Budget.of(Subscription.current(), self.member.id).use()
        return self.respond_with(
            {
                **asdict(searches),
                "left_for_you": searches.left_for_you,
                "tokens_used": tokens.used,
                "token_allowance": tokens.allowance,
                "tokens_used_by_you": tokens.used_by_you,
                "your_token_cap": tokens.your_cap,
            }
        )
