from django.urls import include, path

from conversations import views

urlpatterns = [
    path("", views.chat, name="home"),
    path("c/", views.conversation_list, name="conversation_list"),
    path("c/<uuid:id>/", views.chat, name="conversation"),
    path("c/<uuid:id>/latest/", views.latest_messages),
    path("c/<uuid:id>/changes/", views.changes),
    path("", include("conversations.projects.urls")),
    path("", include("conversations.studio.urls")),
    path("held/<uuid:id>/", views.held_reply, name="held_reply"),
    path("messages/<uuid:id>/", views.message, name="message"),
]
