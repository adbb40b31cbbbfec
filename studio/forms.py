from collections.abc import Iterable
from typing import Any

from django import forms

from agents.actions import SITE_LIMITS
from agents.models import MAX_SEARCHES, Agent, Integration, Skill
from agents.own_model.choice import OrgModels
from core.edit_form import EditForm, ListField
from websearch.actions import valid_sites
from websearch.search import MAX_RESULTS
from websearch.sites import split_sites


def long_text(label: str, help_text: str = "", *, rows: int, **options: Any) -> forms.CharField:
    widget = forms.Textarea({"rows": rows})
    return forms.CharField(label=label, help_text=help_text, widget=widget, **{"required": False, **options})


def checkboxes(label: str, help_text: str = "", **options: Any) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(
        label=label, help_text=help_text, required=False, widget=widget, **options
    )


def count_up_to(limit: int, label: str) -> forms.IntegerField:
    errors = dict.fromkeys(("required", "invalid", "min_value", "max_value"), f"Choose from 1 to {limit}.")
    return forms.IntegerField(label=label, min_value=1, max_value=limit, error_messages={**errors})


class NewAgentForm(forms.Form):
    name = forms.CharField(max_length=80)
    handle = forms.CharField(max_length=41, help_text="People mention it by this, as in @support.")

    def clean_handle(self) -> str:
        return self.cleaned_data["handle"].removeprefix("@").lower()


class AgentForm(EditForm, NewAgentForm):
    description = forms.CharField(
        label="What it is for",
        help_text="A line that people see before they ask it.",
        max_length=200,
        required=False,
    )
    instructions = long_text("Instructions", "Who it helps, with what, and in which tone.", rows=6)
    guardrails = long_text(
        "Guardrails", "What it must not do or discuss. They also cover what it finds.", rows=3
    )
    model = forms.ChoiceField(required=False, help_text="The operator chooses which are offered.")
    skills = checkboxes(
        "Skills", choices=[(slug, slug) for slug in (Skill.WEB_SEARCH, Skill.WEB_FETCH, Skill.FILES)]
    )
    helpers = checkboxes("Helpers", "Agents that it may ask. They obey its site lists and limits too.")
    integrations = checkboxes("Integrations")
    hold_unsupported = forms.BooleanField(
        label="Check each reply before it is shown",
        help_text="One that its sources do not support is held for you. It takes 1 to 3 more model calls.",
        required=False,
    )

    def __init__(self, data: Any, *, agent: Agent, models: OrgModels, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        others = Agent.objects.exclude(id=agent.id).only("handle", "name", "archived")
        # Keep a model that is no longer offered as a choice, or saving the form would silently change it.
        withdrawn = [] if agent.model in ("", *models.offered) else [agent.model]
        choices = {
            "model": [
                ("", f"Default ({models.default or 'none is set'})"),
                *((m, m) for m in models.offered),
                *((m, f"{m} (no longer offered, so the default answers)") for m in withdrawn),
            ],
            "helpers": [
                (a.handle, f"{a} ({a.name})")
                for a in others
                if not a.archived or a.handle in initial["helpers"]
            ],
            "integrations": [(name, name) for name in Integration.objects.values_list("name", flat=True)],
        }
        for name, offered in choices.items():
            self.fields[name].choices = offered  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        # A browser sends line ends as CRLF.
        return {k: v.replace("\r\n", "\n") if isinstance(v, str) else v for k, v in self.cleaned_data.items()}


class SitesTextField(ListField):
    separator = ", "

    def __init__(self, label: str, name: str, note: str) -> None:
        self.limit = SITE_LIMITS[name]
        help_text = f"Up to {self.limit}, with commas or lines between. {note}"
        widget = forms.Textarea({"rows": 2, "spellcheck": "false"})
        super().__init__(label=label, help_text=help_text, required=False, max_length=50_000, widget=widget)

    def split(self, text: str) -> Iterable[str]:
        return split_sites(text)

    def clean(self, value: Any) -> list[str]:
        return valid_sites(split_sites(super().clean(value)), limit=self.limit)


class WebSearchForm(EditForm):
    only_domains = SitesTextField("Only these sites", "only_domains", "The model cannot widen this.")
    never_domains = SitesTextField(
        "Never these sites", "never_domains", "The model may add more for one query."
    )
    depth = forms.ChoiceField(choices=Agent._meta.get_field("depth").choices or ())
    max_results = count_up_to(MAX_RESULTS, "Results per search")
    max_searches = count_up_to(MAX_SEARCHES, "Searches per reply")


class TextForm(EditForm):
    title = forms.CharField(max_length=300)
    text = long_text("Text", rows=8, required=True, max_length=1_000_000)


class QuestionAnswerForm(EditForm):
    title = forms.CharField(label="Question", max_length=300)
    text = long_text("Answer", rows=4, required=True, max_length=20_000)


class TitleForm(EditForm):
    title = forms.CharField(max_length=300)


class OwnSitesForm(EditForm):
    own_sites = checkboxes(
        "Your organization's own sites",
        "A page can carry orders for the agent. After it is given a page from any other site, its file "
        "changes and integration calls wait for approval. Tick only sites on which strangers cannot write.",
    )

    def __init__(self, data: Any, *, agent: Agent) -> None:
        super().__init__(data, initial={"own_sites": agent.own_sites})
        read = agent.documents.exclude(site="").values_list("site", flat=True).distinct()
        self.sites = sorted({*read, *agent.own_sites})
        self.fields["own_sites"].choices = [(site, site) for site in self.sites]  # type: ignore[attr-defined]


class PagesForm(forms.Form):
    addresses = long_text(
        "Addresses of your own pages, or of a sitemap",
        "One on each line. An address that ends in .xml or .xml.gz is read as a sitemap. Up to 500 pages.",
        rows=3,
        required=True,
        max_length=1_000_000,
    )
