from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import actions
from agents.built_in import SKILLS
from agents.models import Agent
from orgs.api import Names, OrgAPIView
from websearch.api import SitesField


class AgentSerializer(serializers.ModelSerializer):
    skills = serializers.ListField(child=serializers.ChoiceField(list(SKILLS)), required=False, max_length=20)
    helpers = Names(
        "handle", max_length=actions.MAX_LINKED, help_text="Handles of the agents that it may ask."
    )
    integrations = Names("name", max_length=actions.MAX_LINKED, help_text="Their names.")
    only_domains = SitesField(help_text=f"At most {actions.SITE_LIMITS['only_domains']} once cleaned.")
    never_domains = SitesField(help_text=f"At most {actions.SITE_LIMITS['never_domains']} once cleaned.")

    class Meta:
        model = Agent
        fields = [
            "handle",
            "name",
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
            "max_searches",
            "max_results",
            "depth",
            "hold_unsupported",
        ]


class AgentsView(OrgAPIView):
    serializer_class = AgentSerializer
    ordering = "handle"

    def get(self, request: Request) -> Response:
        return self.many(Agent.objects.prefetch_related("helpers", "integrations"))

    def post(self, request: Request) -> Response:
        self.member.require_author()
        return self.one(actions.create_agent(actor=self.member, **self.valid()), status=201)


class AgentView(OrgAPIView):
    serializer_class = AgentSerializer

    def get(self, request: Request, handle: str) -> Response:
        return self.one(get_object_or_404(Agent, handle=handle))

    def patch(self, request: Request, handle: str) -> Response:
        agent = get_object_or_404(Agent, handle=handle)
        return self.one(actions.change_agent(actor=self.member, agent=agent, **self.valid()))

    def delete(self, request: Request, handle: str) -> Response:
        actions.delete_agent(actor=self.member, agent=get_object_or_404(Agent, handle=handle))
        return Response(status=204)
