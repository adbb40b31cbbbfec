import json
from functools import partial

from agents.integrations.actions import run_tool
from agents.llm.base import Json
from agents.models import Integration
from conversations.engine.context import AgentRun, ToolError
from conversations.engine.tools.base import Arguments, Tool
from conversations.models import Approval
from core.text import storable
from core.threads import in_org

MAX_ARGUMENTS = 100_000
NEEDS_APPROVAL = (
    "This conversation holds text from the web or an attached file, so a person has to approve the call."
)


def tools_of(integration: Integration) -> list[Tool]:
    return [
        Tool(
            integration.qualified_tool_name(tool["name"]),
            tool["description"],
            schema,
            partial(_call, integration, tool["name"]),
            hold=partial(_hold, integration, tool["name"]),
            read_only=tool["name"] in integration.read_only,
        )
        for tool, schema in integration.offered_tools
    ]


async def _call(integration: Integration, tool: str, run: AgentRun, arguments: Arguments) -> Json:
    label = integration.qualified_tool_name(tool)
    with run.draft.step(label, f"Calling {label}") as step:
        outcome = await run_tool(run.message.org_id, integration.id, tool, arguments.values, run.agent.id)
        if outcome.failed:
            raise ToolError("integration_error", outcome.text)
        step.end("succeeded", f"Called {label}")
    return {"result": outcome.text}


async def _hold(integration: Integration, tool: str, run: AgentRun, arguments: Arguments) -> Json:
    label, as_json = (
        integration.qualified_tool_name(tool),
        json.dumps(arguments.values, indent=2, ensure_ascii=False),
    )
    if len(as_json) > MAX_ARGUMENTS:
        raise ToolError("invalid_arguments", f"A call's arguments can have {MAX_ARGUMENTS:,} characters.")
    if storable(as_json) != as_json:
        as_json = json.dumps(arguments.values, indent=2)
    if (label, as_json) not in run.reply.held_calls:
        run.reply.held_calls.add((label, as_json))
        approval = Approval(
            org_id=run.message.org_id,
            integration=integration,
            tool=tool,
            label=label,
            arguments=as_json,
            **run.approval_fields(),
        )
        await in_org(run.message.org_id, approval.save)
        run.draft.step(label, "").end("held", f"Proposed calling {label}", remark=NEEDS_APPROVAL)
    detail = f"NOT called yet. {NEEDS_APPROVAL} Say so, and do not say that it is done."
    return {"status": "held", "detail": detail}
