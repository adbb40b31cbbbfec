from django.urls import path

from agents import api as agents
from billing import api as billing
from conversations import api as conversations
from websearch import api as websearch

urlpatterns = [
    path("conversations/", conversations.ConversationsView.as_view()),
    path("conversations/<uuid:id>/", conversations.ConversationView.as_view()),
    path("conversations/<uuid:id>/messages/", conversations.MessagesView.as_view()),
    path("replies/<uuid:id>/", conversations.ReplyView.as_view()),
    path("replies/<uuid:id>/events/", conversations.EventsView.as_view()),
    path("replies/<uuid:id>/stop/", conversations.StopView.as_view()),
    path("replies/<uuid:id>/retry/", conversations.RetryView.as_view()),
    path("web-search/", websearch.SettingsView.as_view()),
    path("search/", websearch.SearchView.as_view()),
    path("usage/", billing.UsageView.as_view()),
    path("agents/", agents.AgentsView.as_view()),
    path("agents/<slug:handle>/", agents.AgentView.as_view()),
]
