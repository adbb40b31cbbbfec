from django.urls import include, path

from config import views

urlpatterns = [
    path("api/v1/", include("config.api_urls")),
    path("healthz", views.healthz),
    path("", include("conversations.urls")),
    path("accounts/", include("allauth.urls")),
]
