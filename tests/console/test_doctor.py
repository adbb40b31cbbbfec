import re
from contextlib import suppress
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.fakes.model import refusal, search, search_then_answer

pytestmark = pytest.mark.every_api


@pytest.fixture
def doctor(database, model, brave):
    """Returns what it says of each check."""

    def run():
        output, has_failed = StringIO(), True
        with suppress(CommandError):
            call_command("doctor", stdout=output)
            has_failed = False
        assert has_failed == ("FAIL" in output.getvalue())
        checks = re.findall(r"^(\S+) +([^:]+): (.*(?:\n .*)*)", output.getvalue(), re.M)
        return {name: f"{verdict} {words}" for verdict, name, words in checks}

    return run


def recalling(characters):
    """A model that sees only the end of a prompt."""
    return lambda body: (
        "".join(re.findall(r"code is (\w+)", body["messages"][-1]["content"][-characters:]))
        or search_then_answer(body)
    )


def test_it_makes_a_whole_round_trip(doctor, model, api):
    said = doctor()

    assert all(
        said[name].startswith("ok")
        for name in ("Database", "Model", "Tool calling", "Context", "Brave Search")
    )
    assert f"on the {api} API" in said["Model"]
    assert "47 metres" in model.requests[2]["messages"][-1]["content"]


def test_it_tries_each_model_that_authors_may_choose(doctor, model, settings):
    settings.LLM_MODELS = ["fake", "typo"]
    model.otherwise = lambda body: (
        refusal(404, "model 'typo' not found") if body["model"] == "typo" else search_then_answer(body)
    )

    said = doctor()

    assert said["Model"].startswith("ok") and "LLM_MODELS" in said["Model (typo)"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (["I would rather not."], "LLM_TOOLS=false"),
        ([search(), "Hmm.</think>It is 47 metres tall [1]."], "reasoning parser"),
        ([search(), "It is 47 metres tall."], "did not cite"),
        (
            [search(), lambda _: refusal(400, "The reasoning_content must be passed back")],
            "must be passed back",
        ),
    ],
)
def test_it_notices_a_round_trip_that_breaks(doctor, model, steps, words):
    model.will("ready", *steps)

    assert re.match(f"(?s)FAIL.*{words}", doctor()["Tool calling"])


def test_model_without_tools_makes_the_round_trip_too(doctor, model, settings):
    settings.LLM_TOOLS = False

    assert doctor()["Tool calling"].startswith("ok the model wrote a query")


def test_it_prints_the_servers_words_without_the_keys(doctor, model, settings):
    settings.LLM_API_KEY, settings.BRAVE_API_KEY = "sk-hunter2", "wrong-hunter2"
    model.will(refusal(401, "Incorrect API key provided: sk-hunter2."))

    said = doctor()

    assert (
        "Check LLM_API_KEY" in said["Model"] and "HTTP 401: Incorrect API key provided: ***." in said["Model"]
    )
    assert "BRAVE_API_KEY" in said["Brave Search"] and "hunter2" not in str(said)


def test_it_gives_azures_address_in_the_right_form(doctor, model, settings):
    settings.LLM_BASE_URL = f"{model.url}/openai/deployments/gpt"
    assert f"Set LLM_BASE_URL to {model.url}/openai/v1" in doctor()["Model"] and model.requests == []

    settings.LLM_BASE_URL = f"{model.url}/openai/v1"
    assert doctor()["Tool calling"].startswith("ok")


def test_it_notices_silent_truncation_by_the_count(doctor, model):
    model.usage = lambda body: (min(len(str(body)) // 4, 4096), 0, 5)

    assert re.match("FAIL.*truncates.*4,096 tokens.*OLLAMA_CONTEXT_LENGTH", doctor()["Context"])


@pytest.mark.parametrize(("sees", "verdict"), [(10**6, "ok"), (16_000, "FAIL"), (1, "-")])
def test_without_a_count_it_goes_by_what_the_model_recalls(doctor, model, sees, verdict):
    model.usage, model.otherwise = None, recalling(sees)

    assert doctor()["Context"].split()[0] == verdict


def test_server_that_refuses_a_long_prompt_is_no_failure(doctor, model):
    too_long = "request exceeds the available context size"
    model.otherwise = lambda body: (
        refusal(400, too_long) if len(str(body)) > 9000 else search_then_answer(body)
    )

    assert re.match("- .*LLM_CONTEXT_TOKENS", doctor()["Context"])
