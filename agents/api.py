from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions
from agents.access import NOT_EDITABLE
from agents.built_in import SKILLS
from agents.models import Agent
from orgs.api import NOT_AUTHOR, NamesField, OrgAPIView
from websearch.api import SitesField


class AgentSerializer(serializers.ModelSerializer):
    skills = serializers.ListField(child=serializers.ChoiceField(list(SKILLS)), required=False, max_length=20)
    helpers = NamesField(
        "handle", max_length=actions.MAX_LINKED, help_text="Handles of the agents that it may ask."
    )
    integrations = NamesField("name", max_length=actions.MAX_LINKED, help_text="Their names.")
    only_domains = SitesField(help_text=f"At most {actions.SITE_LIMITS['only_domains']} once cleaned.")
    never_domains = SitesField(help_text=f"At most {actions.SITE_LIMITS['never_domains']} once cleaned.")

    own_sites = SitesField(help_text="Hosts in its knowledge that are your own, and so close no gate.")

    class Meta:
        model = Agent
        fields = [
            "handle",
            "name",
            "description",
            "instructions",
            "guardrails",
            "model",
            "built_in",
            "archived",
            "skills",
            "helpers",
            "integrations",
            "only_domains",
            "never_domains",
            "own_sites",
            "max_searches",
            "max_results",
            "depth",
            "hold_unsupported",
        ]


class AgentsView(OrgAPIView):
    serializer_class = AgentSerializer
    ordering = "handle"

    @extend_schema("list_agents", responses=AgentSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List agents."""
        return self.respond_with_page(Agent.objects.prefetch_related("helpers", "integrations"))

    @extend_schema("create_agent", responses={201: AgentSerializer, 403: NOT_AUTHOR})
    def post(self, request: Request) -> Response:
        """Create an agent."""
        self.member.require_author()
        return self.respond_with(actions.create_agent(actor=self.member, **self.validated_data()), status=201)


class AgentView(OrgAPIView):
    serializer_class = AgentSerializer

    @extend_schema("get_agent")
    def get(self, request: Request, handle: str) -> Response:
        """Get an agent."""
        return self.respond_with(get_object_or_404(Agent, handle=handle))

    @extend_schema("change_agent", responses={200: AgentSerializer, 403: NOT_EDITABLE})
    def patch(self, request: Request, handle: str) -> Response:
        """Change an agent."""
        agent = get_object_or_404(Agent, handle=handle)
        changed = actions.change_agent(actor=self.member, agent=agent, **self.validated_data())
        return self.respond_with(changed)

    @extend_schema("delete_agent", responses={204: None, 403: NOT_EDITABLE})
    def delete(self, request: Request, handle: str) -> Response:
        """Delete an agent."""
        actions.delete_agent(actor=self.member, agent=get_object_or_404(Agent, handle=handle))
        return Response(status=204)
