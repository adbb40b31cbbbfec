from conversations.models.approvals import Approval
from conversations.models.chat import MAX_MESSAGE, Conversation, Door, Message, Reply, Status, new_lease
from conversations.models.projects import File, FileVersion, Project, ProjectMember
from conversations.models.widgets import Widget

__all__ = [
    "MAX_MESSAGE",
    "Approval",
    "Conversation",
    "Door",
    "File",
    "FileVersion",
    "Message",
    "Project",
    "ProjectMember",
    "Reply",
    "Status",
    "Widget",
    "new_lease",
]
