from django.urls import include, path

from studio import editor, knowledge, publishing, transcripts

of_agent = [
    path("", editor.editor, name="agent"),
    path("settings/", editor.save_settings, name="agent_settings"),
    path("web-search/", editor.save_card, name="agent_card"),
    path("key/", editor.save_key, name="agent_key"),
    path("duplicate/", editor.duplicate, name="duplicate_agent"),
    path("archive/", editor.archive, name="archive_agent"),
    path("playground/", editor.start_playground, name="playground"),
    path("knowledge/", knowledge.knowledge, name="knowledge"),
    path("knowledge/pages/", knowledge.add_pages, name="add_pages"),
    path("knowledge/refresh/", knowledge.refresh_pages, name="refresh_pages"),
    path("knowledge/<uuid:document_id>/", knowledge.document, name="document"),
    path("knowledge/<uuid:document_id>/remove/", knowledge.remove_document, name="remove_document"),
    path("knowledge/own-sites/", knowledge.save_own_sites, name="own_sites"),
    path("publish/", publishing.publish, name="publish"),
    path("appearance/", publishing.appearance, name="appearance"),
    path("appearance/preview/", publishing.preview, name="preview"),
    path("conversations/", transcripts.transcripts, name="transcripts"),
    path("conversations/<uuid:id>/", transcripts.transcript, name="transcript"),
]
urlpatterns = [
    path("agents/", editor.agents, name="agents"),
    path("agents/<uuid:agent_id>/", include(of_agent)),
]
