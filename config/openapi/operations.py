"""What each operation takes and answers. A new one needs a line here.

This is a table, and not decorators on the views, so that serving never imports drf-spectacular.
"""

from dataclasses import dataclass, field
from typing import Any

from agents import api as agents
from agents.integrations import api as integrations
from agents.knowledge import api as knowledge
from billing import api as billing
from conversations import api as chat
from conversations.projects import api as projects
from conversations.serializers import ReplySerializer as Reply
from websearch import api as websearch


@dataclass(frozen=True, slots=True)
class Operation:
    id: str
    summary: str
    # A serializer, a list of one for a page of them, the media type of a text, or None for no body.
    gives: Any = None
    takes: Any = None
    status: int = 200
    about: str = ""
    # Beyond those that follow from having a token, a body, a cursor or an id in the path.
    errors: dict[int, str] = field(default_factory=dict)


Settings, Agent = websearch.SettingsSerializer, agents.AgentSerializer
Document, Integration = knowledge.DocumentSerializer, integrations.IntegrationSerializer
Project, File, Approval = projects.ProjectSerializer, projects.FileSerializer, projects.ApprovalSerializer
Conversation, Accepted = chat.ConversationSerializer, chat.AcceptedSerializer

EVENTS = "text/event-stream"

ADMINS = {403: "You are not an org admin."}
AUTHORS = {403: "You are neither an author nor an org admin."}
EDITORS = {403: "You are neither an author nor an org admin, or the agent is built in."}
PROJECT_ADMINS = {403: "You are not an admin of the project."}
REVIEWERS = {403: "You are neither the agent's author nor a project admin.", 409: "The reply is not held."}
BAD_PATH = {400: "That is not a file path."}
DECIDED = {409: "It is already decided, it has expired, or the file has changed since."}
SENDING = {
    429: "You have sent too many messages and searches this minute.",
    503: "The server is writing all the replies that it can. Nothing was stored.",
}
SEARCHING = {
    403: "`search_off` or `plan_lacks_search`.",
    422: "`query_screened`: nothing was left once private details were removed.",
    429: "`monthly_limit`, or `rate_limited` by Citewell or by the provider.",
    502: "`invalid_key`, `provider_quota` or `provider_error`.",
    503: "`not_configured`.",
    504: "`timeout`.",
}

# fmt: off
SECTIONS: dict[str, dict[str, Operation]] = {
    "Conversations": {
        "GET conversations/": Operation(
            "list_conversations", "List your conversations", [Conversation],
            about="Newest first, with those of your projects. Temporary ones are in no list."),
        "POST conversations/": Operation(
            "start_conversation", "Start a conversation", Conversation, Conversation, 201,
            errors={404: "You are in no such project."}),
        "GET conversations/{id}/": Operation("get_conversation", "Get a conversation", Conversation),
        "PATCH conversations/{id}/": Operation(
            "rename_conversation", "Rename a conversation", Conversation, chat.TitleSerializer),
        "DELETE conversations/{id}/": Operation(
            "delete_conversation", "Delete a conversation", status=204,
            errors={403: "Someone else started it, and you are not an admin of the project."}),
        "GET conversations/{id}/messages/": Operation(
            "list_messages", "List messages with their replies", [chat.MessageSerializer],
            about="Oldest first."),
        "POST conversations/{id}/messages/": Operation(
            "send_message", "Send a message", Accepted, chat.NewMessageSerializer, 202,
            "The reply is written in the background. Follow its events, or ask for it until it has ended.",
            SENDING),
        "GET conversations/{id}/export/": Operation(
            "export_conversation", "Export a conversation with its sources", "text/markdown"),
    },
    "Replies": {
        "GET replies/{id}/": Operation("get_reply", "Get a reply", Reply),
        "GET replies/{id}/events/": Operation(
            "follow_reply", "Follow a reply", EVENTS,
            about="Server-sent events with ids and JSON data. Joined, the `delta` events (`{text}`) equal "
            "the reply's `text`. The last is `done`, with the reply, whatever its status. While it runs "
            "there are also `step`, `source`, `notice` and `block` events."),
        "POST replies/{id}/stop/": Operation(
            "stop_reply", "Stop a reply", Reply, about="It keeps its text so far."),
        "POST replies/{id}/retry/": Operation(
            "retry_reply", "Answer the message again", Accepted, chat.AgainSerializer, 202,
            errors=SENDING | {409: "It is still being answered, has 20 replies, or came through `/v1/`."}),
        "POST replies/{id}/release/": Operation(
            "release_reply", "Release a held reply", Reply, errors=REVIEWERS),
        "POST replies/{id}/discard/": Operation(
            "discard_reply", "Discard a held reply", Reply, errors=REVIEWERS),
        "POST replies/{id}/save/": Operation(
            "save_reply", "Save a reply as a file of its project", File, projects.SaveAsSerializer, 201,
            errors={409: "The file exists already."}),
    },
    "Web Search": {
        "POST search/": Operation(
            "search", "Search the web", websearch.FoundSerializer, websearch.QuerySerializer,
            about="Under the organization's rules. It uses one search of the allowance, unless it fails.",
            errors=SEARCHING),
        "GET usage/": Operation("get_usage", "Get this month's searches", billing.UsageSerializer),
        "GET web-search/": Operation("get_search_settings", "Get the settings", Settings),
        "PATCH web-search/": Operation(
            "change_search_settings", "Change the settings", Settings, Settings,
            about="Sending `enabled: true` is the consent to send queries to the provider. A change of "
            "provider without it switches search off. A list replaces the one before.",
            errors=ADMINS),
    },
    "Agents": {
        "GET agents/": Operation("list_agents", "List agents", [Agent]),
        "POST agents/": Operation("create_agent", "Create an agent", Agent, Agent, 201, errors=AUTHORS),
        "GET agents/{handle}/": Operation("get_agent", "Get an agent", Agent),
        "PATCH agents/{handle}/": Operation("change_agent", "Change an agent", Agent, Agent, errors=EDITORS),
        "DELETE agents/{handle}/": Operation("delete_agent", "Delete an agent", status=204, errors=EDITORS),
        "GET agents/{handle}/knowledge/": Operation(
            "list_knowledge", "List an agent's knowledge", [Document], errors=AUTHORS),
        "POST agents/{handle}/knowledge/": Operation(
            "add_knowledge", "Add a text or a file", Document,
            {"application/json": knowledge.TextSerializer, "multipart/form-data": knowledge.UploadSerializer},
            201, "The agent can use it once its `status` is `ready`.", EDITORS),
        "DELETE agents/{handle}/knowledge/{id}/": Operation(
            "remove_knowledge", "Remove a piece of knowledge", status=204, errors=EDITORS),
    },
    "Integrations": {
        "GET integrations/": Operation(
            "list_integrations", "List integrations", [Integration], errors=ADMINS),
        "POST integrations/": Operation(
            "add_integration", "Add an MCP server", Integration, Integration, 201,
            "Over streamable HTTP. One that is down is added all the same, with its `problem`.", ADMINS),
        "GET integrations/{name}/": Operation(
            "get_integration", "Get an integration", Integration, errors=ADMINS),
        "PATCH integrations/{name}/": Operation(
            "change_integration", "Change an integration", Integration,
            integrations.IntegrationChangeSerializer,
            about="Also asks the server for its tools again.", errors=ADMINS),
        "DELETE integrations/{name}/": Operation(
            "remove_integration", "Remove an integration", status=204, errors=ADMINS),
    },
    "Projects": {
        "GET projects/": Operation("list_projects", "List your projects", [Project]),
        "POST projects/": Operation(
            "create_project", "Create a project", Project, Project, 201, "You become its admin."),
        "GET projects/{id}/": Operation("get_project", "Get a project", Project),
        "PATCH projects/{id}/": Operation(
            "change_project", "Change a project", Project, Project, errors=PROJECT_ADMINS),
        "DELETE projects/{id}/": Operation(
            "delete_project", "Delete a project", status=204, errors=PROJECT_ADMINS),
        "GET projects/{id}/files/": Operation("list_files", "List files", [projects.FileSummarySerializer]),
        "GET projects/{id}/files/{path}": Operation("get_file", "Get a file", File, errors=BAD_PATH),
        "PUT projects/{id}/files/{path}": Operation(
            "put_file", "Create or change a file", File, File, errors={409: "`version` is stale."}),
        "DELETE projects/{id}/files/{path}": Operation(
            "delete_file", "Delete a file", status=204, errors=BAD_PATH),
    },
    "Approvals": {
        "GET approvals/": Operation("list_approvals", "List those that wait for you", [Approval]),
        "GET approvals/{id}/": Operation("get_approval", "Get an approval", Approval),
        "POST approvals/{id}/approve/": Operation(
            "approve", "Approve", Approval, about="Changes the file, or makes the integration call.",
            errors=DECIDED | {400: "The project has no room for the file at that path."}),
        "POST approvals/{id}/reject/": Operation(
            "reject", "Reject", Approval, errors={409: "It is already decided, or it has expired."}),
    },
}
# fmt: on
