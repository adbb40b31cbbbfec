from django.urls import path, re_path

from agents import api as agents
from agents.integrations import api as integrations
from agents.knowledge import api as knowledge
from agents.own_model import api as own_model
from billing import api as billing
from config import views
from conversations import api as conversations
from conversations.approvals import api as approvals
from conversations.attachments import api as attachments
from conversations.evidence import api as evidence
from projects import api as projects
from research.studies import api as studies
from research.watches import api as watches
from websearch import api as websearch

urlpatterns = [
    path("conversations/", conversations.ConversationsView.as_view()),
    path("conversations/<uuid:id>/", conversations.ConversationView.as_view()),
    path("conversations/<uuid:id>/messages/", conversations.MessagesView.as_view()),
    path("conversations/<uuid:id>/export/", conversations.ExportView.as_view()),
    path("conversations/<uuid:id>/attachments/", attachments.AttachmentsView.as_view()),
    path("conversations/<uuid:id>/attachments/<uuid:attachment_id>/", attachments.AttachmentView.as_view()),
    path("messages/<uuid:id>/edit/", conversations.EditView.as_view()),
    path("replies/<uuid:id>/", conversations.ReplyView.as_view()),
    path("replies/<uuid:id>/events/", conversations.EventsView.as_view()),
    path("replies/<uuid:id>/stop/", conversations.StopView.as_view()),
    path("replies/<uuid:id>/retry/", conversations.RetryView.as_view()),
    path("replies/<uuid:id>/release/", conversations.ReleaseView.as_view()),
    path("replies/<uuid:id>/discard/", conversations.DiscardView.as_view()),
    path("replies/<uuid:id>/save/", conversations.SaveReplyView.as_view()),
    path("replies/<uuid:id>/recheck/", evidence.RecheckView.as_view()),
    path("replies/<uuid:id>/export.docx", evidence.WordView.as_view()),
    path("model-notice/", own_model.NoticeView.as_view()),
    path("snapshots/<uuid:id>/", evidence.SnapshotView.as_view()),
    path("studies/", studies.StudiesView.as_view()),
    path("studies/<uuid:id>/", studies.StudyView.as_view()),
    path("studies/<uuid:id>/start/", studies.StartView.as_view()),
    path("studies/<uuid:id>/stop/", studies.StopView.as_view()),
    path("studies/<uuid:id>/finish/", studies.FinishView.as_view()),
    path("studies/<uuid:id>/steps/<int:number>/retry/", studies.RetryView.as_view()),
    path("studies/<uuid:id>/export.xlsx", studies.ExcelView.as_view()),
    path("watches/", watches.WatchesView.as_view()),
    path("watches/<uuid:id>/", watches.WatchView.as_view()),
    path("watches/<uuid:id>/run/", watches.RunView.as_view()),
    path("web-search/", websearch.SettingsView.as_view()),
    path("search/", websearch.SearchView.as_view()),
    path("usage/", billing.UsageView.as_view()),
    path("agents/", agents.AgentsView.as_view()),
    path("agents/<slug:handle>/", agents.AgentView.as_view()),
    path("agents/<slug:handle>/knowledge/", knowledge.KnowledgeView.as_view()),
    path("agents/<slug:handle>/knowledge/<uuid:id>/", knowledge.DocumentView.as_view()),
    path("integrations/", integrations.IntegrationsView.as_view()),
    path("integrations/<slug:name>/", integrations.IntegrationView.as_view()),
    path("projects/", projects.ProjectsView.as_view()),
    path("projects/<uuid:id>/", projects.ProjectView.as_view()),
    path("projects/<uuid:id>/files/", projects.FilesView.as_view()),
    path("projects/<uuid:id>/files/<path:path>", projects.FileView.as_view()),
    path("projects/<uuid:id>/move/", projects.MoveView.as_view()),
    path("approvals/", approvals.ApprovalsView.as_view()),
    path("approvals/<uuid:id>/", approvals.ApprovalView.as_view()),
    path("approvals/<uuid:id>/approve/", approvals.ApproveView.as_view()),
    path("approvals/<uuid:id>/reject/", approvals.RejectView.as_view()),
    path("schema/", views.api_schema, name="api_schema"),
    path("docs/", views.api_reference, name="api_reference"),
    re_path(r"", views.unknown_api_path),
]
