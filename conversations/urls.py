from django.urls import include, path

from conversations import views

urlpatterns = [
    path("", views.chat, name="home"),
    path("c/", views.conversation_list, name="conversation_list"),
    path("c/<uuid:id>/", views.chat, name="conversation"),
    path("c/<uuid:id>/latest/", views.latest_messages),
    path("c/<uuid:id>/changes/", views.changes),
    path("", include("conversations.projects.urls")),
    path("messages/<uuid:id>/", views.message, name="message"),
]
