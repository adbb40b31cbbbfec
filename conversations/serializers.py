"""A reply's JSON, for the API and for the `done` event of its stream."""

from rest_framework import serializers

from conversations.models import Check, Reply, Status
from websearch.api import NoticeSerializer


class SourceSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    kind = serializers.ChoiceField(["web", "knowledge", "attachment", "file"])
    url = serializers.CharField(allow_blank=True, help_text="Empty for a document that has no address.")
    site = serializers.CharField(allow_blank=True)
    title = serializers.CharField()
    pages = serializers.ListField(child=serializers.IntegerField(), default=list, help_text="Those cited.")
    snapshot = serializers.UUIDField(
        source="snapshot.id", allow_null=True, help_text="The page as it was read."
    )


class StepSerializer(serializers.Serializer):
    tool = serializers.CharField()
    status = serializers.CharField()


class ClaimSerializer(serializers.Serializer):
    text = serializers.CharField(allow_blank=True)
    sources = serializers.ListField(child=serializers.IntegerField())
    support = serializers.ChoiceField(["found", "doubtful"])
    reason = serializers.CharField(allow_blank=True)
    passage = serializers.CharField(allow_blank=True, help_text="A short quotation from the source.")
    page = serializers.IntegerField(allow_null=True, help_text="The quotation's, if its source has pages.")
    verdict = serializers.ChoiceField(
        ["full", "partial", "none"], allow_null=True, help_text="The second reader's. Only `full` confirms."
    )
    checked_by = serializers.ChoiceField(["figures", "model"], default="figures")
    now = serializers.ChoiceField(
        ["present", "missing", "unreachable"],
        allow_null=True,
        help_text="The quotation, at the last recheck.",
    )
    now_detail = serializers.CharField(
        default="", help_text="What stands in its place, or why the page could not be read."
    )


class RecheckSerializer(serializers.Serializer):
    status = serializers.ChoiceField(["pending", "done"])
    at = serializers.DateTimeField()


class TokenUsageSerializer(serializers.Serializer):
    input_tokens = serializers.IntegerField(default=0)
    cached_tokens = serializers.IntegerField(default=0, help_text="The part of the input that was cached.")
    output_tokens = serializers.IntegerField(default=0, help_text="Reasoning included.")


class ReplySerializer(serializers.Serializer):
    id = serializers.UUIDField()
    agent = serializers.CharField(source="handle", help_text="Its handle.")
    status = serializers.ChoiceField(Status.values)
    text = serializers.CharField(help_text="Untrusted Markdown, in which `[n]` cites source n.")
    html = serializers.CharField(help_text="The same, safe to put in a page.")
    sources = SourceSerializer(many=True, help_text="Those cited.")
    notices = NoticeSerializer(many=True)
    activity = StepSerializer(many=True)
    approvals = serializers.SerializerMethodField(help_text="The ids of what the gate held.")
    claims = ClaimSerializer(many=True)
    check = serializers.ChoiceField(
        Check.values, source="check_status", help_text="`claims` can change while it is pending."
    )
    recheck = RecheckSerializer(allow_null=True)
    model = serializers.CharField(allow_blank=True, help_text="Empty if no model was called.")
    usage = TokenUsageSerializer(help_text="Over all its model calls. Estimated where a server reports none.")
    from_web = serializers.BooleanField(help_text="Whether text from the web may have shaped it.")

    def get_approvals(self, reply: Reply) -> list[str]:
        # Skip the query for a finished reply with no held step, which is the usual case.
        may_have = reply.status != Status.DONE or any(step["status"] == "held" for step in reply.activity)
        return [str(approval.id) for approval in reply.approvals.all()] if may_have else []


# Building a serializer costs more than using one, and this one keeps no state.
reply_json = ReplySerializer().to_representation
