from django.db import models

from conversations.models.chat import Conversation
from conversations.models.texts import PagedText, TextPage
from orgs.models import Member

MAX_ATTACHMENTS = 10
MAX_NAME = 200


class Attachment(PagedText):
    """A file that a person added to a conversation. Only its text is kept."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="attachments")
    added_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=MAX_NAME + 10)
    # Of the file, so that one that is sent twice is attached once.
    sha256 = models.CharField(max_length=64)
    # Its pages are written and erased in batches. Meanwhile nobody sees it.
    is_whole = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/attachments/{self.id}/"


class AttachmentPage(TextPage):
    document = models.ForeignKey(Attachment, models.CASCADE, related_name="pages", db_index=False)
