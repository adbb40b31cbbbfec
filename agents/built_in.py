"""The skills, and the two agents that every organization has."""

from typing import Any

from django_scopes import scopes_disabled

from agents.models import Agent, Skill
from orgs.models import Organization

SKILLS = {
    Skill.WEB_SEARCH: (
        "Web Search",
        "Searches the web under the organization's rules and cites what it finds.",
    ),
    Skill.WEB_FETCH: ("Read a web page", "Opens an address that a person typed or a search returned."),
    Skill.FILES: ("Files", "Searches, reads, writes and deletes the files of the project that it is in."),
}

AGENTS = {
    Agent.RESEARCHER: {
        "name": "Researcher",
        "description": "Searches the web and answers with numbered sources.",
        "skills": [Skill.WEB_SEARCH, Skill.WEB_FETCH],
        "instructions": (
            "You research questions on the web. First read any file or address that you are given, and "
            "search before you answer anything else that depends on facts. A search gives only excerpts: "
            "open the pages that matter, and read the place that answers the question. Prefer primary "
            "sources, such as the law, the filing, the study or the maker's own page, to reports about them. "
            "Check a surprising figure in a second source. Say where sources disagree, and say so plainly "
            "when they do not settle the question. Lead with the answer, and size it to the question: a "
            "sentence or two for a fact, and sections or a table for a comparison."
        ),
    },
    Agent.ASSISTANT: {
        "name": "Project Assistant",
        "description": "Helps you write, plan and think. It never searches.",
        "skills": [Skill.FILES],
        "instructions": (
            "You help people write, plan and think. You cannot search the web: when a question needs "
            "current facts or sources, say so and suggest asking @researcher."
        ),
    },
}


def add_built_in_agents(org: Organization) -> None:
    Agent.objects.bulk_create(
        Agent(org=org, handle=handle, built_in=True, **fields) for handle, fields in AGENTS.items()
    )


def sync_built_ins(**kwargs: Any) -> None:
    """Runs after `migrate`, so that an upgrade reaches every organization."""
    for slug, (name, description) in SKILLS.items():
        Skill.objects.update_or_create(slug=slug, defaults={"name": name, "description": description})
    with scopes_disabled():
        for handle, fields in AGENTS.items():
            Agent.objects.filter(built_in=True, handle=handle).update(**fields)
