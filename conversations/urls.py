from django.urls import path

from conversations import views
from conversations.approvals import views as approval_views
from conversations.attachments import views as attachment_views
from conversations.evidence import views as evidence_views

urlpatterns = [
    path("", views.chat, name="home"),
    path("c/", views.conversation_list, name="conversation_list"),
    path("c/<uuid:id>/", views.chat, name="conversation"),
    path("c/<uuid:id>/latest/", views.latest_messages),
    path("c/<uuid:id>/attached/", attachment_views.attached_files),
    path("attachments/<uuid:id>/", attachment_views.attachment),
    path("snapshots/<uuid:id>/", evidence_views.snapshot),
    path("replies/<uuid:id>/sources/<int:number>/", evidence_views.cited_passage),
    path("replies/<uuid:id>/print/", evidence_views.handout),
    path("c/<uuid:id>/changes/", views.changes),
    path("projects/<uuid:id>/", views.project_conversations, name="project"),
    path("projects/<uuid:id>/new/", views.new_project_chat, name="project_chat"),
    path("inbox/", approval_views.inbox, name="inbox"),
    path("inbox/<uuid:id>/", approval_views.approval, name="approval"),
    path("held/<uuid:id>/", views.held_reply, name="held_reply"),
    path("messages/<uuid:id>/", views.message, name="message"),
]
