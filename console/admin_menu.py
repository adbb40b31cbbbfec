"""The admin's sidebar."""

from typing import Any

from django.urls import reverse

# Title, icon, URL name, and whether the operator can open the page for all organizations at once.
ORG_MENU = {
    "Knowledge & skills": [
        ("Skills", "bolt", "agents_skill_changelist", True),
        ("Blocked sites", "block", "websearch_blockedsite_changelist", True),
        ("Allowed sites", "check_circle", "websearch_allowedsite_changelist", True),
        ("Test an address", "travel_explore", "test_address", False),
        ("Private terms", "visibility_off", "private_terms", False),
        ("Reports and watches", "lab_profile", "research", False),
        ("Agents", "smart_toy", "agents_agent_changelist", True),
        ("Integrations", "cable", "agents_integration_changelist", True),
    ],
    "Organization": [
        ("Members", "group", "orgs_member_changelist", True),
        ("Invitations", "mail", "orgs_invitation_changelist", True),
        ("Plans & Billing", "credit_card", "plans", False),
        ("Plan and allowance", "speed", "allowance", False),
        ("Model", "neurology", "own_model", False),
        ("Audit log", "history", "orgs_auditevent_changelist", True),
        ("Your data", "database", "your_data", False),
    ],
}
OPERATOR_MENU = {
    "Operator": [
        ("Organizations", "apartment", "orgs_organization_changelist", True),
        ("Plans", "sell", "billing_plan_changelist", True),
        ("Users", "key", "orgs_user_changelist", True),
    ]
}


def org_name(request: Any) -> str:
    return str(request.member.org) if request.member else "All organizations"


def menu(request: Any) -> list[dict[str, Any]]:
    top = [
        {"title": "Back to conversations", "icon": "arrow_back", "link": "/", "active": False},
        {"title": "Home", "icon": "home", "link": reverse("admin:index")},
    ]
    groups = ORG_MENU | (OPERATOR_MENU if request.user.is_superuser else {})
    return [{"items": top}] + [
        {
            "title": group,
            "items": [
                {"title": title, "icon": icon, "link": reverse(f"admin:{name}")}
                for title, icon, name, works_across_orgs in items
                if request.member or works_across_orgs
            ],
        }
        for group, items in groups.items()
    ]
