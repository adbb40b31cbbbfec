from django.urls import path

from conversations import views

urlpatterns = [
    path("", views.chat, name="home"),
    path("c/", views.conversation_list, name="conversation_list"),
    path("c/<uuid:id>/", views.chat, name="conversation"),
    path("messages/<uuid:id>/", views.message, name="message"),
]
