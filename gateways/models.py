from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from agents.models import MAX_SEARCHES, Agent
from orgs.models import OrgOwned

LANGUAGES = {"en": "English", "de": "Deutsch", "fr": "Français", "it": "Italiano", "es": "Español"}


class Widget(OrgOwned):
    """The settings of an agent's chat widget for websites."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="+")
    published = models.BooleanField(default=False)
    origins: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    # The integration tools that visitors may use, as NAME__tool.
    tools: "models.JSONField[list[str]]" = models.JSONField(default=list, blank=True)
    searches_a_reply = models.PositiveSmallIntegerField(
        "searches per reply", default=1, validators=[MinValueValidator(1), MaxValueValidator(MAX_SEARCHES)]
    )
    visitor_messages = models.PositiveIntegerField("messages per visitor per day", default=30)
    daily_messages = models.PositiveIntegerField("messages per day, from all visitors", default=500)
    daily_searches = models.PositiveIntegerField(
        "searches per day, for all visitors",
        null=True,
        blank=True,
        help_text="Empty means 1% of your organization's monthly allowance.",
    )

    colour = models.CharField(
        max_length=7,
        default="#0f766e",
        validators=[RegexValidator(r"\A#[0-9a-fA-F]{6}\Z", "Write it like #0f766e.")],
    )
    greeting = models.CharField(
        max_length=500, blank=True, help_text="Empty gives a plain one in the language below."
    )
    language = models.CharField(max_length=2, choices=LANGUAGES.items(), default="en")
    show_sources = models.BooleanField(
        "show sources under replies",
        default=False,
        help_text="Names the agent's own knowledge that a reply used. “From the web” shows either way.",
    )
    contact_url = models.CharField(
        "“Contact a person” link", max_length=500, blank=True, help_text="A web or e-mail address. Optional."
    )

    class Meta:
        db_table = "conversations_widget"

    @property
    def text_colour(self) -> str:
        """Black or white, whichever has the higher WCAG contrast with `colour`."""
        channels = [value / 255 for value in bytes.fromhex(self.colour[1:])]
        red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 else "#ffffff"
