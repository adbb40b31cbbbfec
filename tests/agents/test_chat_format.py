import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.llm.endpoint import installation_endpoint
from agents.llm.errors import ModelError
from agents.llm.formats.chat import ChatCompletions
from agents.llm.formats.think_tags import ThinkFilter
from tests.fakes.model import chunk

BERLIN = {"latitude": "52.5200", "longitude": "13.4050"}


def read(data, size=10**6):
    stream = ChatCompletions(installation_endpoint())
    text = "".join(stream.feed(data[at : at + size]) for at in range(0, len(data), size)) + stream.flush()
    return text, stream.turn()


def fragment(arguments, name=None, **fields):
    return chunk({"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]})


@pytest.mark.shared_data
@pytest.mark.parametrize("size", [1, 100, 10**6])
@pytest.mark.parametrize(
    ("name", "tool", "arguments"),
    [
        ("azure_tool_call", "best_language_to_learn", {}),
        ("llamabox_tool_call_no_index", "weather", BERLIN),
        ("ollama_tool_call", "weather", BERLIN),
        ("openai_tool_call", "get_capital", {"country": "UK"}),
        ("openrouter_tool_call", "weather", BERLIN),
    ],
)
def test_recorded_tool_call_is_read(shared_data, name, tool, arguments, size):
    text, end = read((shared_data / f"recorded/chat_streams/{name}.sse").read_bytes(), size)

    assert [(call.name, json.loads(call.arguments)) for call in end.calls] == [(tool, arguments)]
    assert text.strip() == ""


@pytest.mark.shared_data
def test_recorded_error_after_the_finish_is_a_failure(shared_data):
    with pytest.raises(ModelError, match="answered with an error"):
        read((shared_data / "recorded/chat_streams/openrouter_error_mid_stream.sse").read_bytes())


@pytest.mark.parametrize(
    "fragments",
    [
        [fragment('{"a"', "f", index=1), fragment('{"b":2}', "f", index=2), fragment(":1}", index=1)],
        [fragment('{"a"', "f", id="x"), fragment(":1}"), fragment('{"b":2}', "f", id="y")],
        [fragment('{"a":1}', "f", id="", index=0), fragment('{"b":2}', "f", id="", index=0)],
        [fragment({"a": 1}, "f", id="x"), fragment({"b": 2}, "f", id="y")],
    ],
    ids=["interleaved", "no index", "empty ids", "objects"],
)
def test_two_calls_are_told_apart(fragments):
    _, end = read(b"".join(fragments) + chunk({}, "stop"))

    assert [json.loads(call.arguments) for call in end.calls] == [{"a": 1}, {"b": 2}]
    assert len({call.id for call in end.calls if call.id}) == 2


def test_characters_survive_a_cut_between_their_bytes():
    data = ': hello\r\n\r\ndata:{"choices":[{"delta":{"content":"茶\u2028🍵"}}]}\r\n\r\ndata: [DONE]'

    assert read(data.encode(), 1)[0] == "茶\u2028🍵"


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_is_not_text(field):
    assert read(chunk({field: "Hmm."}) + chunk({"content": "Yes."}, "stop"))[0] == "Yes."


@pytest.mark.parametrize(
    "data", [b"", b"<html>", b"data: {\n", b"data: [1]\n", b"event: error\ndata: [DONE]\n"]
)
def test_what_is_no_whole_stream_is_a_failure(data):
    with pytest.raises(ModelError):
        read(data)


@given(st.lists(st.sampled_from(["<think>", "</think>", "<", "<th", "ink>", "a", "`"])).map("".join))
def test_thinking_is_removed_alike_in_any_chunks(text):
    whole, pieces = ThinkFilter(), ThinkFilter()

    assert "".join(map(pieces.feed, text)) + pieces.flush() == whole.feed(text) + whole.flush()


def test_geminis_thinking_is_counted_though_only_its_total_shows_it():
    stream = ChatCompletions(installation_endpoint())

    stream.feed(b'data: {"usage": {"prompt_tokens": 35, "completion_tokens": 12, "total_tokens": 109}}\n')

    assert (stream.usage.input_tokens, stream.usage.output_tokens) == (35, 74)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\n<think>Hmm.</think>Yes.", "Yes."),
        ("R1 writes a <think> tag.", "R1 writes a <think> tag."),
        ("<th", "<th"),
    ],
)
def test_only_an_opening_think_tag_is_reasoning(text, shown):
    assert read(chunk({"content": text}, "stop"))[0] == shown


def test_ollamas_reasoning_goes_back_with_its_call():
    _, turn = read(
        chunk({"reasoning": "Hm"}) + chunk({"reasoning": "m."}) + fragment("{}", "f") + chunk({}, "stop")
    )

    assert turn.raw[0]["reasoning"] == "Hmm."
