import re

from agents.models import HANDLE

# Not in an e-mail address or a path. The composer reads mentions by the same two patterns.
MENTION = rf"(?<![a-z0-9_@./+-])@({HANDLE})"
CODE = r"```[\s\S]*?(?:```|$)|`[^`\n]+`"


def mentioned(text: str) -> list[str]:
    """The handles outside code, in order and once each."""
    return list(dict.fromkeys(re.findall(MENTION, re.sub(CODE, " ", text.lower()))))
