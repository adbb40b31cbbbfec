from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.own_model import actions, notice
from orgs.api import OrgAPIView


class ChangeSerializer(serializers.Serializer):
    text = serializers.CharField(read_only=True)
    changed_at = serializers.DateTimeField(help_text="As the notice gave it.")


class ModelNoticeSerializer(serializers.Serializer):
    notice = ChangeSerializer(allow_null=True, help_text="Null if you have nothing to confirm.")


class NoticeView(OrgAPIView):
    serializer_class = ModelNoticeSerializer

    @extend_schema("get_model_notice")
    def get(self, request: Request) -> Response:
        """Get your notice of a change of model.

        It says who receives your conversations since an org admin set, changed or removed the organization's
        own model.
        """
        return self.respond_with({"notice": notice.unread(self.member)})

    @extend_schema("confirm_model_notice", request=ChangeSerializer)
    def post(self, request: Request) -> Response:
        """Confirm that you have read it.

        If the model has changed again, the answer has the new notice.
        """
        actions.confirm_notice(actor=self.member, **self.validated_data(ChangeSerializer))
        return self.get(request)
