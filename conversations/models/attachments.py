from django.db import models

from conversations.models.chat import Conversation
from orgs.models import Member, OrgOwned

MAX_ATTACHMENTS = 10
MAX_NAME = 200


class Attachment(OrgOwned):
    """A file that a person added to a conversation. Only its text is kept."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="attachments")
    added_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=MAX_NAME + 10)
    # Of the file, so that one that is sent twice is attached once.
    sha256 = models.CharField(max_length=64)
    # Without pages of its own, it is cut into parts.
    has_pages = models.BooleanField()
    page_count = models.PositiveIntegerField()
    # In characters.
    length = models.PositiveIntegerField()
    # What could not be read.
    unread = models.TextField(blank=True)
    # Its pages are written and erased in batches. Meanwhile nobody sees it.
    is_whole = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/attachments/{self.id}/"

    @property
    def unit(self) -> str:
        return "page" if self.has_pages else "part"

    @property
    def extent(self) -> str:
        return f"{self.page_count:,} {self.unit}" + ("" if self.page_count == 1 else "s")

    def page_texts(self) -> list[str]:
        return list(self.pages.order_by("number").values_list("text", flat=True))


class AttachmentPage(OrgOwned):
    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="pages", db_index=False)
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attachment", "number"], name="attachment_page_number")
        ]
