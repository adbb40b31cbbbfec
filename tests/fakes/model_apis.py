"""The three APIs as the fake model speaks them. An instance serves one request."""

import json
import re

THOUGHT = "A private thought."


def event(type, **fields):
    return f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n".encode()


def chunk(delta, finish=None):
    return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': finish}]})}\n\n".encode()


def as_call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def as_chat(body, system, messages, tools, tool_choice):
    chat = {"model": body["model"], "messages": [{"role": "system", "content": system}, *messages]}
    if tools:
        chat["tools"] = [{"type": "function", "function": tool} for tool in tools]
    return chat | ({"tool_choice": tool_choice} if tool_choice else {})


class Chat:
    """With DeepSeek's reasoning, and Claude's as OpenRouter passes it on."""

    calls = 0

    def as_chat(self, body):
        self.wants_usage = body.get("stream_options", {}).get("include_usage")
        return body | {"messages": [self.with_signature(message) for message in body["messages"]]}

    def with_signature(self, message):
        if "tool_calls" not in message:
            return message
        return message | {
            "signature": "".join(d.get("signature", "") for d in message.get("reasoning_details", ()))
        }

    def problem(self, body, headers):
        if (
            re.match(r"gpt-(5\.6|6)", body["model"])
            and body.get("tools")
            and body.get("reasoning_effort") != "none"
        ):
            return "Function tools are not supported for this model here. To use them, use /v1/responses."
        for message in body["messages"]:
            is_ours = message.get("tool_calls", [{"id": ""}])[0]["id"].startswith("call-")
            if is_ours and THOUGHT not in message.get("reasoning_content", ""):
                return "The reasoning_content in the thinking mode must be passed back to the API."

    def start(self, usage):
        return chunk({"role": "assistant", "content": ""})

    def thinking(self):
        return chunk({"reasoning_content": THOUGHT})

    def sign(self, signature):
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "signature": signature}
        return chunk({"reasoning_details": [detail]})

    def text(self, text):
        return chunk({"content": text})

    def call(self, id, name, arguments):
        self.calls += 1
        return chunk({"tool_calls": [{"index": self.calls, **as_call(id, name, arguments)}]})

    def end(self, usage, cut_short):
        data = chunk({}, "length" if cut_short else "stop")
        if usage and self.wants_usage:
            details = {"prompt_tokens_details": {"cached_tokens": usage[1]}}
            counts = {"prompt_tokens": usage[0], "completion_tokens": usage[2], **details}
            data += f"data: {json.dumps({'choices': [], 'usage': counts})}\n\n".encode()
        return data + b"data: [DONE]\n\n"


class Responses:
    said = None

    def as_chat(self, body):
        messages = []
        for item in body["input"]:
            if item["type"] == "function_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            elif item.get("role") == "user":
                messages.append({"role": "user", "content": item["content"]})
            else:
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": ""})
                self.add_output(messages[-1], item)
        tools = [
            {name: tool[name] for name in ("name", "description", "parameters")}
            for tool in body.get("tools", ())
        ]
        return as_chat(body, body["instructions"], messages, tools, body.get("tool_choice"))

    def add_output(self, message, item):
        if item["type"] == "reasoning":
            message["signature"] = item["encrypted_content"]
        elif item["type"] == "function_call":
            message.setdefault("signature", "")
            message.setdefault("tool_calls", []).append(
                as_call(item["call_id"], item["name"], item["arguments"])
            )
        else:
            content = item["content"]
            message["content"] += content if isinstance(content, str) else content[0].get("text", "")

    def problem(self, body, headers):
        kinds = [item["type"] for item in body["input"]]
        if body.get("store") is not False or any(
            tool.get("strict") is not False for tool in body.get("tools", ())
        ):
            return "This server stores nothing, and a strict tool would need every argument."
        if "reasoning" not in kinds and any(item.get("id") == "fc_1" for item in body["input"]):
            return "Item 'fc_1' was provided without its required item of type 'reasoning'."
        if "reasoning function_call_output" in " ".join(kinds):
            return "Item of type 'reasoning' was provided without its required following item."

    def start(self, usage):
        return event("response.created", response={"status": "in_progress", "error": None})

    def thinking(self):
        item = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "partial"}
        return self.end_text() + event("response.output_item.added", item=item)

    def sign(self, signature):
        summary = [{"type": "summary_text", "text": THOUGHT}]
        item = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": signature}
        return event("response.output_item.done", item=item)

    def text(self, text):
        opening = event("response.output_item.added", item={"type": "message"}) if self.said is None else b""
        self.said = (self.said or "") + text
        return opening + event("response.output_text.delta", delta=text)

    def end_text(self):
        if self.said is None:
            return b""
        content, self.said = [{"type": "output_text", "text": self.said, "annotations": []}], None
        item = {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "content": content,
        }
        return event("response.output_item.done", item=item)

    def call(self, id, name, arguments):
        item = {"type": "function_call", "id": "fc_1", "call_id": id, "name": name, "arguments": arguments}
        added = event("response.output_item.added", item=item | {"arguments": ""})
        return self.end_text() + added + event("response.output_item.done", item=item)

    def end(self, usage, cut_short):
        counts = usage and {
            "input_tokens": usage[0],
            "input_tokens_details": {"cached_tokens": usage[1]},
            "output_tokens": usage[2],
        }
        return self.end_text() + event(
            "response.incomplete" if cut_short else "response.completed", response={"usage": counts}
        )


class Anthropic:
    index, kind = -1, None

    def as_chat(self, body):
        messages = []
        for message in body["messages"]:
            blocks = {}
            for block in message["content"]:
                blocks.setdefault(block["type"], []).append(block)
            for block in blocks.get("tool_result", ()):
                messages.append(
                    {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]}
                )
            plain = {
                "role": message["role"],
                "content": "".join(each["text"] for each in blocks.get("text", ())),
            }
            if calls := [
                as_call(b["id"], b["name"], json.dumps(b["input"])) for b in blocks.get("tool_use", ())
            ]:
                signature = "".join(each["signature"] for each in blocks.get("thinking", ()))
                messages.append(plain | {"tool_calls": calls, "signature": signature})
            elif plain["content"]:
                messages.append(plain)
        tools = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in body.get("tools", ())
        ]
        return as_chat(
            body, body["system"][0]["text"], messages, tools, body.get("tool_choice", {}).get("type")
        )

    def problem(self, body, headers):
        roles = [message["role"] for message in body["messages"]]
        blocks = [block for message in body["messages"] for block in message["content"]]
        if "anthropic-version" not in headers or not body.get("max_tokens"):
            return "anthropic-version and max_tokens are required."
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return "Roles must alternate, and the conversation must end with a user message."
        if any(not block.get("text", "text").strip() for block in blocks):
            return "Text content blocks must contain non-whitespace text."
        if sum("cache_control" in each for each in (body, *body["system"], *blocks)) > 4:
            return "A maximum of 4 blocks with cache_control may be provided."
        for place, tool in enumerate(body.get("tools", ())):
            if not all(
                re.fullmatch(r"[\w.-]{1,64}", key) for key in tool["input_schema"].get("properties", ())
            ):
                return f"tools.{place}.custom.input_schema.properties: Property keys should match pattern."

    def start(self, usage):
        counts = usage and {"input_tokens": usage[0] - usage[1], "cache_read_input_tokens": usage[1]}
        return event("message_start", message={"usage": counts})

    def open(self, type, **fields):
        if self.kind == type != "tool_use":
            return b""
        closing = event("content_block_stop", index=self.index) if self.kind else b""
        self.index, self.kind = self.index + 1, type
        return closing + event(
            "content_block_start", index=self.index, content_block={"type": type, **fields}
        )

    def delta(self, type, **fields):
        return event("content_block_delta", index=self.index, delta={"type": type, **fields})

    def thinking(self):
        return self.open("thinking", thinking="", signature="") + self.delta(
            "thinking_delta", thinking=THOUGHT
        )

    def sign(self, signature):
        return self.delta("signature_delta", signature=signature)

    def text(self, text):
        return self.open("text", text="") + self.delta("text_delta", text=text)

    def call(self, id, name, arguments):
        opening = self.open("tool_use", id=id, name=name, input={})
        halves = (arguments[:5], arguments[5:])
        return opening + b"".join(self.delta("input_json_delta", partial_json=half) for half in halves)

    def end(self, usage, cut_short):
        stop = {"stop_reason": "max_tokens" if cut_short else "end_turn"}
        return event("message_delta", delta=stop, usage=usage and {"output_tokens": usage[2]}) + event(
            "message_stop"
        )


BY_PATH = {"chat/completions": Chat, "responses": Responses, "messages": Anthropic}
