# The first migration imports these two modules by name.
from conversations.models.approvals import Approval
from conversations.models.attachments import Attachment, AttachmentPage
from conversations.models.chat import MAX_MESSAGE, Channel, Conversation, Message, Reply, Status, new_lease

__all__ = [
    "MAX_MESSAGE",
    "Approval",
    "Attachment",
    "AttachmentPage",
    "Channel",
    "Conversation",
    "Message",
    "Reply",
    "Status",
    "new_lease",
]
