import re
from uuid import UUID

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from conversations import access as conversation_access
from conversations.evidence import access, actions
from conversations.models import Snapshot
from conversations.serializers import ReplySerializer, reply_json
from core.deferred import DeferredResponse
from core.errors import Conflict
from core.threads import LONG_JOBS, on_thread
from orgs.api import OrgAPIView
from projects.paths import suggested_name
from websearch.notices import SearchRefused

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


class SnapshotSerializer(serializers.Serializer):
    url = serializers.CharField()
    title = serializers.CharField()
    read_at = serializers.DateTimeField()
    text = serializers.SerializerMethodField(help_text="Untrusted. Form feeds part its pages, if it has any.")
    sha256 = serializers.CharField(help_text="Of `text` in UTF-8.")

    def get_text(self, snapshot: Snapshot) -> str:
        if not (document := snapshot.load()):
            raise Http404
        return document.text


class SnapshotView(OrgAPIView):
    serializer_class = SnapshotSerializer

    @extend_schema("get_snapshot", responses={200: SnapshotSerializer, 403: "The site rules now exclude it."})
    def get(self, request: Request, id: UUID) -> Response:
        """Get a cited page's text, as it was read."""
        return self.respond_with(access.snapshot(self.member, id))


class RecheckView(OrgAPIView):
    @extend_schema(
        "recheck_reply",
        request=None,
        responses={
            202: ReplySerializer,
            403: "Web Search, or reading pages, is off.",
            409: "The reply is running, or cites no web page.",
            429: "You have sent too many messages and searches this minute.",
        },
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Read each cited page again.

        It uses no search. Once the reply's `recheck` is done, each claim's `now` says whether its quotation
        is still there.
        """
        reply = conversation_access.reply(self.member, id)
        try:
            actions.start_recheck(actor=self.member, reply=reply)
        except SearchRefused as refused:
            return Response({"code": refused.notice.code, "detail": refused.notice.detail}, status=403)
        return Response(reply_json(reply), status=202)


class WordView(OrgAPIView):
    @extend_schema("export_reply", responses={(200, WORD): bytes, 409: "The reply has no finished text."})
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Download a reply as a Word file.

        Citations are footnotes and doubts are comments. The question is not in it.
        """
        from conversations.export.word import as_word  # python-docx is slow to import.

        reply = access.reply(self.member, id)
        if reply.is_running or not reply.text:
            raise Conflict("This reply has no finished text.")
        heading = re.match(r"#+ (.+)", reply.text)
        name = suggested_name(heading[1] if heading else "answer").removesuffix(".md")
        headers = {"Content-Disposition": content_disposition_header(True, f"{name}.docx") or ""}

        async def answer() -> HttpResponse:
            data = await on_thread(LONG_JOBS, reply.org_id, as_word, reply)
            return HttpResponse(data, content_type=WORD, headers=headers)

        return DeferredResponse(answer)
