from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.deferred import DeferredResponse
from core.text import one_line
from orgs.api import NOT_ADMIN, OrgAPIView
from orgs.throttle import throttle
from websearch import actions
from websearch.models import Kind, SearchSettings, SiteRule
from websearch.notices import CODES, SearchRefused
from websearch.search import MAX_TYPED_QUERY, SearchContext, SearchRequest, search

MAX_TYPED_SITES = 5000


class SitesField(serializers.ListField):
    child = serializers.CharField(allow_blank=True, max_length=2000)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=MAX_TYPED_SITES, required=False, **kwargs)


class SettingsSerializer(serializers.ModelSerializer):
    blocked_domains = SitesField(help_text="Never shown, with their subdomains. Returned cleaned.")
    allowed_domains = SitesField(help_text="If there are any, only these are shown. Blocking wins.")
    private_terms = serializers.ListField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="Shown to org admins only."
    )

    class Meta:
        model = SearchSettings
        fields = [
            "enabled",
            "provider",
            "blocked_domains",
            "allowed_domains",
            "send_allow_list",
            "read_pages",
            "keep_queries",
            "keep_pages",
            "check_claims",
            "studies",
            "watches",
            "max_steps",
            "max_rows",
            "max_columns",
            "private_terms",
        ]

    def to_representation(self, instance: SearchSettings) -> dict[str, Any]:
        lists = {f"{kind}_domains": SiteRule.sites(kind) for kind in Kind.values}
        return super().to_representation(instance) | lists


class SettingsView(OrgAPIView):
    serializer_class = SettingsSerializer

    @extend_schema("get_search_settings")
    def get(self, request: Request) -> Response:
        """Get the settings."""
        response = self.respond_with(SearchSettings.objects.get())
        if not self.member.is_admin:
            del response.data["private_terms"]
        return response

    @extend_schema("change_search_settings", responses={200: SettingsSerializer, 403: NOT_ADMIN})
    def patch(self, request: Request) -> Response:
        """Change the settings.

        Sending `enabled: true` is the consent to send queries to the provider. A change of provider without
        it switches search off. A list replaces the one before.
        """
        self.member.require_admin()
        changes = self.validated_data()
        with transaction.atomic():
            for kind in Kind.values:
                if (sites := changes.pop(f"{kind}_domains", None)) is not None:
                    try:
                        actions.replace_sites(actor=self.member, kind=kind, sites=sites)
                    except ValidationError as error:
                        raise ValidationError({f"{kind}_domains": error.messages}) from None
            return self.respond_with(actions.change_settings(actor=self.member, **changes))


class QuerySerializer(serializers.Serializer):
    query = serializers.CharField(max_length=MAX_TYPED_QUERY)

    def validate_query(self, query: str) -> str:
        return one_line(query) or self.fields["query"].fail("blank")


class NoticeSerializer(serializers.Serializer):
    code = serializers.ChoiceField(CODES)
    detail = serializers.CharField(help_text="Words to show the reader.")


class ResultSerializer(serializers.Serializer):
    url = serializers.CharField()
    site = serializers.CharField(help_text="The address's host.")
    title = serializers.CharField()
    age = serializers.CharField(help_text="As the provider gives it. May be empty.")
    passages = serializers.ListField(child=serializers.CharField(), help_text="Plain text, by strangers.")


class FoundSerializer(serializers.Serializer):
    results = ResultSerializer(many=True)
    removed = serializers.IntegerField(help_text="How many results the site rules removed.")
    notices = NoticeSerializer(many=True, help_text="Present if private details were removed from the query.")


class SearchView(OrgAPIView):
    serializer_class = QuerySerializer

    @extend_schema(
        "search",
        tags=["Web Search"],
        responses={
            200: FoundSerializer,
            403: OpenApiResponse(NoticeSerializer, "`search_off` or `plan_lacks_search`."),
            422: OpenApiResponse(
                NoticeSerializer, "`query_screened`: nothing was left once private details were removed."
            ),
            429: "`monthly_limit`, or `rate_limited` by Citewell or by the provider.",
            502: OpenApiResponse(NoticeSerializer, "`invalid_key`, `provider_quota` or `provider_error`."),
            503: OpenApiResponse(NoticeSerializer, "`not_configured`."),
            504: OpenApiResponse(NoticeSerializer, "`timeout`."),
        },
    )
    def post(self, request: Request) -> HttpResponse:
        """Search the web.

        Under the organization's rules. It uses one search of the allowance, unless it fails.
        """
        search_request = SearchRequest(self.validated_data()["query"])
        throttle(self.member)
        caller = SearchContext(self.member.org_id, self.member.id)

        async def answer() -> HttpResponse:
            try:
                outcome = await search(caller, search_request)
            except SearchRefused as refused:
                return JsonResponse(asdict(refused.notice), status=refused.notice.http_status)
            return JsonResponse(outcome.as_json())

        return DeferredResponse(answer)
