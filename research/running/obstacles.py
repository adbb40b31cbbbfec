"""Why a study or a watch cannot go on. It is asked before each step."""

from django.http import Http404

from agents.models import Skill
from agents.own_model.notice import has_unread_change
from billing.allowance import usage
from conversations import access
from research.models import Study, Watch
from websearch.notices import Notice
from websearch.policy import Policy

NO_ACCESS = Notice("model_error", "The person who started it no longer has access to its conversation.")
MODEL_CHANGED = Notice(
    "model_error",
    "Your organization's model has changed. Confirm the notice in a chat, and then resume this.",
)


def obstacle(task: Study | Watch, *, searches: bool = True) -> Notice | None:
    try:
        access.require_still_open(task.owner, task.conversation.project_id)
    except Http404:
        return NO_ACCESS
    if not (task.agent and access.agents(task.conversation).filter(id=task.agent.id).exists()):
        return Notice("model_error", f"@{task.handle} can no longer answer in this conversation.")
    if has_unread_change(task.owner, since=task.created_at):
        return MODEL_CHANGED
    if not searches:
        return None
    policy = Policy.current()
    is_study = isinstance(task, Study)
    if not (policy.settings.studies if is_study else policy.settings.watches):
        what = "reports and tables" if is_study else "watches"
        return Notice("search_off", f"An org admin has turned {what} off.")
    if is_study and Skill.WEB_SEARCH not in task.agent.skills:
        return Notice("search_off", f"{task.agent} cannot search the web. Choose an agent that can.")
    return policy.disabled_notice()


def spent_allowance(task: Study | Watch) -> Notice | None:
    left = usage(task.owner_id)
    detail = f"This month's web searches are used up. They start again on {left.resets_at:%B} 1 (UTC)."
    return None if left.left_for_you else Notice("monthly_limit", detail)
