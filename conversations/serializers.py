"""A reply as the API and the last event of its stream give it."""

from rest_framework import serializers

from conversations.models import Status


class SourceSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    url = serializers.CharField()
    site = serializers.CharField()
    title = serializers.CharField()


class NoticeSerializer(serializers.Serializer):
    code = serializers.CharField()
    detail = serializers.CharField()


class StepSerializer(serializers.Serializer):
    tool = serializers.CharField()
    status = serializers.CharField()


class ReplySerializer(serializers.Serializer):
    id = serializers.UUIDField()
    agent = serializers.CharField(source="handle")
    status = serializers.ChoiceField(Status.values)
    text = serializers.CharField()
    html = serializers.CharField()
    sources = SourceSerializer(many=True)
    notices = NoticeSerializer(many=True)
    activity = StepSerializer(many=True)
    approvals = serializers.ListField(child=serializers.UUIDField(), default=list)
    claims = serializers.ListField()
    from_web = serializers.BooleanField()


# Building a serializer costs more than using one, and this one keeps no state.
reply_json = ReplySerializer().to_representation
