from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from billing.allowance import usage
from orgs.api import OrgAPIView


class UsageSerializer(serializers.Serializer):
    used = serializers.IntegerField()
    allowance = serializers.IntegerField()
    resets_at = serializers.DateTimeField()


class UsageView(OrgAPIView):
    serializer_class = UsageSerializer

    def get(self, request: Request) -> Response:
        return self.one(usage())
