from django.db import models

from conversations.models.chat import Reply
from conversations.models.texts import PagedText, TextPage


class Snapshot(PagedText):
    """A cited web page's text, as it was read. It never changes. Later replies may cite it too."""

    reply = models.ForeignKey(Reply, models.CASCADE, related_name="snapshots")
    url = models.TextField()
    title = models.TextField()
    # Every host on the way to it, the last being its own.
    hosts: "models.JSONField[list[str]]" = models.JSONField(default=list)
    read_at = models.DateTimeField()
    # Of its text in UTF-8.
    sha256 = models.CharField(max_length=64)


class SnapshotPage(TextPage):
    document = models.ForeignKey(Snapshot, models.CASCADE, related_name="pages", db_index=False)
