"""What the Web search card says about the sites that an author types."""

from django.forms import BoundField

from studio.forms import SitesTextField
from websearch.actions import MAX_ERRORS_SHOWN
from websearch.policy import org_rules
from websearch.sites import NotASite, clean_sites, matching_site, parent_domains, split_sites


def entries_with_paths(field: BoundField) -> list[NotASite]:
    """The entries rejected for having a path. The card offers to replace each with its site."""
    if not (isinstance(field.field, SitesTextField) and field.errors):
        return []
    _, refused = clean_sites(split_sites(field.data[: field.field.max_length]))
    return [error for error in refused[:MAX_ERRORS_SHOWN] if error.suggestion]


def useless_entries(only: list[str], never: list[str]) -> dict[str, list[str]]:
    """For each list, why some of its entries have no effect."""
    org = org_rules()
    allowed = frozenset().union(*org.allow_lists)
    partly_allowed = {name for site in allowed for name in parent_domains(site)}

    def ruled_out(site: str) -> str:
        if block := matching_site(site, org.blocked):
            return f"your organization blocks {block}"
        if allowed and site not in partly_allowed and not matching_site(site, allowed):
            return "it is outside your organization's allowed sites"
        return ""

    def on_both_lists(site: str) -> str:
        block = matching_site(site, frozenset(never))
        return f"“Never these sites” has {block}" if block else ""

    return {
        "only_domains": [
            f"{site} is never shown: {why}."
            for site in only
            if (why := ruled_out(site) or on_both_lists(site))
        ],
        "never_domains": [f"{site} changes nothing: {why}." for site in never if (why := ruled_out(site))],
    }
