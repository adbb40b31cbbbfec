"""The failures of an organization's own model are for its admin to cure, on a page and not in settings."""

from agents.llm.errors import TELL_THE_OPERATOR, Cause, ModelError

TELL_AN_ADMIN = " Tell an org admin."

# For each cause whose usual advice names a setting.
_ADVICE = {
    Cause.BAD_KEY: "Check the key.",
    Cause.FORBIDDEN: "Check what the key is allowed, and the provider's rules for networks and countries.",
    Cause.UNKNOWN_MODEL: "Check the model's name. On Azure it is the deployment's.",
    Cause.WRONG_ADDRESS: "Check the API and the address, which usually ends in /v1 and must not redirect.",
    Cause.NEEDS_RESPONSES_API: "Choose OpenAI Responses as the API.",
    Cause.NO_TOOLS: "Choose one that can, or untick “It can call tools”.",
    Cause.BAD_EFFORT: "Citewell sends none, so check any gateway in between.",
    Cause.TOO_LONG: "Set the context size to what the server really has.",
    Cause.CERTIFICATE: "It has to be for the address's host. The operator can add a company's own authority.",
    Cause.PROXY: "Ask the operator to have the proxy allow the model's host.",
    Cause.UNREACHABLE: "Check the address, and that its server runs.",
    Cause.SILENT: "Check that its server is not overloaded.",
    Cause.BROKEN_STREAM: "Check that the API is the one that this server speaks.",
}
# The operator would notice these in the log. An org admin has to be told.
_ALSO_TELL = (Cause.UNREACHABLE, Cause.BROKEN_STREAM)


def for_org_admin(error: ModelError) -> None:
    """Rewords the error in place."""
    message = str(error).replace("Citewell's key", "your organization's key")
    if message.endswith(TELL_THE_OPERATOR) or error.cause in _ALSO_TELL:
        message = message.removesuffix(TELL_THE_OPERATOR) + TELL_AN_ADMIN
    error.args = (message,)
    if error.advice == error.cause.advice:
        error.advice = _ADVICE.get(error.cause, error.advice)
