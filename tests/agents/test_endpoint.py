import pytest

from agents.llm.endpoint import installation_endpoint


@pytest.fixture
def endpoint(settings):
    def at(url, model="", **more):
        for name, value in {"LLM_BASE_URL": url, "LLM_MODEL": model, **more}.items():
            setattr(settings, name, value)
        return installation_endpoint()

    return at


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("https://api.openai.com/v1", "responses"),
        ("https://eu.api.openai.com/v1", "responses"),
        ("https://acme.openai.azure.com/openai/v1", "responses"),
        ("https://API.anthropic.com/v1", "anthropic"),
        ("https://api.deepseek.com", "chat"),
        ("https://api.openai.com.example/v1", "chat"),
        ("http://localhost:11434/v1", "chat"),
    ],
)
def test_the_host_chooses_the_api_unless_it_is_set(endpoint, url, api):
    assert (endpoint(url).api, endpoint(url).setup_problem()) == (api, "")
    assert endpoint(url, LLM_API="chat").api == "chat"


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        (
            "https://acme.openai.azure.com/openai/deployments/gpt/chat/completions?api-version=2024-10-21",
            "to https://acme.openai.azure.com/openai/v1,",
        ),
        ("https://acme.openai.azure.com", "to https://acme.openai.azure.com/openai/v1,"),
        ("https://api.anthropic.com", "to https://api.anthropic.com/v1."),
        ("https://gateway.example/v1/responses", "Leave /responses out"),
        ("https://me:word@gateway.example/v1", "not both"),
        ("", "Set LLM_BASE_URL."),
    ],
)
def test_address_in_a_wrong_form_is_given_the_right_one(endpoint, url, advice):
    assert advice in endpoint(url, LLM_API_KEY="key").setup_problem()


@pytest.mark.parametrize(
    ("url", "model", "tokens"),
    [
        ("https://api.openai.com/v1", "gpt-6-luna", 200_000),
        ("https://gateway.example/v1", "gpt-4", 8192),
        ("https://api.groq.com/openai/v1", "openai/gpt-oss-120b", 131_072),
        ("https://api.moonshot.ai/v1", "kimi-k2", 32_000),
        ("http://localhost:11434/v1", "deepseek-r1:8b", 32_000),
        ("", "unknown", 32_000),
    ],
)
def test_the_models_name_gives_its_window_unless_it_is_set(endpoint, url, model, tokens):
    assert endpoint(url, model).context_tokens == tokens
    assert endpoint(url, model, LLM_CONTEXT_TOKENS=500_000).context_tokens == 500_000
