from django.urls import include, path
from django.utils.module_loading import autodiscover_modules

from billing.payments import webhook
from config.server import errors, probes
from console import views
from orgs.admin_site import site

autodiscover_modules("admin")

handler400 = errors.bad_request
handler500 = errors.server_error

urlpatterns = [
    path("api/v1/", include("config.api_urls")),
    path("v1/", include("gateways.openai")),
    path("widget/<uuid:widget_id>/", include("gateways.widget.views")),
    path("stripe/webhook/", webhook.receive, name="stripe_webhook"),
    path("healthz", probes.healthz),
    path("readyz", probes.readyz),
    path("metrics", probes.prometheus),
    path("", include("conversations.urls")),
    path("", include("research.urls")),
    path("", include("projects.urls")),
    path("", include("studio.urls")),
    path("account/", views.account, name="account"),
    path("account/new-organization/", views.new_organization, name="new_organization"),
    path("", include("orgs.urls")),
    path("admin/", site.urls),
]
