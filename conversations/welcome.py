"""What an empty conversation shows: who can answer, and questions that work here."""

from collections.abc import Collection

from agents.models import Agent
from websearch.policy import Policy
from websearch.providers.offline import SUGGESTED_QUESTIONS

FOR_THE_WEB = (
    "What is the European Central Bank's interest rate now?",
    "When do the EU AI Act's obligations apply?",
    "What do studies say about the four-day week?",
)
WITHOUT_SEARCH = (
    "Draft an agenda for a project kick-off",
    "What should I ask a supplier before we sign?",
    "Explain net present value with an example",
)


def suggestions(
    handles: Collection[str], policy: Policy, *, can_search: bool, has_model: bool
) -> list[tuple[str, str]]:
    """Each with the agent to ask."""
    if can_search and Agent.RESEARCHER in handles:
        questions = SUGGESTED_QUESTIONS if policy.settings.provider == "offline" else FOR_THE_WEB
        return [(Agent.RESEARCHER, each) for each in questions]
    if has_model and Agent.ASSISTANT in handles:
        return [(Agent.ASSISTANT, each) for each in WITHOUT_SEARCH]
    return []
