from django.apps import AppConfig


class WebsearchConfig(AppConfig):
    name = "websearch"
    verbose_name = "Knowledge & skills"
