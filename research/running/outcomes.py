"""What a step's reply amounts to."""

from conversations.models import Reply, Status
from research.models import Step, reported
from websearch.notices import Notice

# Every later step would meet these too.
_LASTING = {
    "monthly_limit",
    "search_off",
    "plan_lacks_search",
    "not_configured",
    "invalid_key",
    "provider_quota",
}
_PASSING = {"rate_limited", "timeout", "provider_error"}
HELD = "Its answer is held for review. Once that is released, retry the step to include it."
STEP_STOPPED = Notice("model_error", "Someone stopped one of its steps.")
UNCITED = "The new answer cited no source, so there was nothing to compare."


def note_outcome(step: Step) -> Notice | None:
    """Sets its status, problem and answer, without saving. Returns any reason to stop the other steps."""
    reply = step.reply
    if reply is None or reply.status == Status.STOPPED:
        # As when its conversation is being deleted, so no other step may take its place.
        step.status, step.problem = Step.Status.STOPPED, _last_notice(reply)
        return Notice("model_error", step.problem) if step.problem else STEP_STOPPED
    refusal, lasting = (
        _refusal(reply, _LASTING | _PASSING),
        _refusal(reply, _LASTING) or _out_of_tokens(reply),
    )
    if reply.status == Status.DONE and (reply.sources or not refusal) and not (lasting and step.answer):
        step.answer = reply
    if lasting:
        step.status, step.problem = Step.Status.STOPPED, lasting.detail
    elif reply.status == Status.HELD:
        is_shown = step.role == Step.Role.RESULT
        step.status, step.problem = (Step.Status.DONE, "") if is_shown else (Step.Status.FAILED, HELD)
    elif step.answer != reply:
        step.status = Step.Status.FAILED
        step.problem = refusal.detail if refusal and reply.status == Status.DONE else _last_notice(reply)
    elif step.role == Step.Role.WATCH and "changed" not in reported(reply, "report_changes"):
        step.status, step.problem = Step.Status.FAILED, UNCITED
    else:
        step.status, step.problem = Step.Status.DONE, ""
    return lasting


def adopt_late_answer(step: Step) -> bool:
    """An item's reply may have ended just as it was stopped, or have been released since it was held."""
    is_new = step.reply_id != step.answer_id
    if not (step.role == Step.Role.ITEM and is_new):
        return False
    note_outcome(step)
    if step.status == Step.Status.DONE:
        step.save()
    return step.status == Step.Status.DONE


def _refusal(reply: Reply, codes: set[str]) -> Notice | None:
    """Of a search. Where only reading pages is off, a step can do without."""
    refused = {each.get("error") for each in reply.activity if each["tool"] == "web_search"}
    return next((Notice(**each) for each in reply.notices if each["code"] in codes & refused), None)


def _out_of_tokens(reply: Reply) -> Notice | None:
    return next((Notice(**each) for each in reply.notices if each["code"] == "token_limit"), None)


def _last_notice(reply: Reply | None) -> str:
    return reply.notices[-1]["detail"] if reply and reply.notices else ""
