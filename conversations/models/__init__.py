# The first migration imports these two modules by name.
from conversations.models.approvals import Approval
from conversations.models.attachments import Attachment, AttachmentPage
from conversations.models.chat import (
    MAX_MESSAGE,
    Channel,
    Check,
    Conversation,
    Message,
    Reply,
    Status,
    new_lease,
)
from conversations.models.snapshots import Snapshot, SnapshotPage

__all__ = [
    "MAX_MESSAGE",
    "Approval",
    "Attachment",
    "AttachmentPage",
    "Channel",
    "Check",
    "Conversation",
    "Message",
    "Reply",
    "Snapshot",
    "SnapshotPage",
    "Status",
    "new_lease",
]
