"""The three wire formats, by their names in LLM_API. Vendor JSON stops here."""

from agents.llm.formats.anthropic import AnthropicMessages
from agents.llm.formats.base import WireFormat
from agents.llm.formats.chat import ChatCompletions
from agents.llm.formats.responses import OpenAIResponses

FORMATS: dict[str, type[WireFormat]] = {
    "chat": ChatCompletions,
    "responses": OpenAIResponses,
    "anthropic": AnthropicMessages,
}
