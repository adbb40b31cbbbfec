import pytest

from tests.authoring import Authored, indexed
from tests.fakes.model import offered

SETTINGS = {"name": "Support", "handle": "support"}


def test_new_agent_has_no_skills(admin):
    assert admin.pages().post("/agents/", {"name": "Shop", "handle": "@Shop"}).status_code == 302
    assert admin.ok("GET", "agents/shop/")["skills"] == []


@pytest.mark.parametrize(("handle", "problem"), [("researcher", "already an agent"), ("a b", "lower-case")])
def test_bad_handle_is_explained_and_the_name_is_kept(admin, handle, problem):
    page = admin.pages().post("/agents/", {"name": "My shop", "handle": handle}).text

    assert problem in page and 'value="My shop"' in page


def test_settings_are_saved_and_leave_the_card_alone(agent, settings, model):
    settings.LLM_MODELS = ["large"]
    agent.change(only_domains=["a.example"])
    fields = {"guardrails": "No law.", "model": "large", "skills": ["web_fetch"], "helpers": ["researcher"]}

    assert "Saved" in agent.submit("settings/", **SETTINGS, **fields, instructions="One.\r\nTwo.").text

    assert (
        agent.saved.items() >= {**fields, "instructions": "One.\nTwo.", "only_domains": ["a.example"]}.items()
    )
    agent.ask("Hello")
    assert (model.requests[0]["model"], offered(model.requests[0])) == ("large", ["web_fetch", "ask_agent"])


@pytest.mark.parametrize(("field", "limit"), [("instructions", 20_000), ("guardrails", 10_000)])
def test_text_over_its_limit_is_refused(agent, field, limit):
    assert f"at most {limit}" in agent.submit("settings/", **SETTINGS, **{field: "a" * (limit + 1)}).text
    assert agent.saved[field] == ""


def test_model_that_is_no_longer_offered_stays_chosen(agent, settings):
    settings.LLM_MODELS = ["large"]
    agent.change(model="large")
    settings.LLM_MODELS = []

    assert '<option value="large" selected>large (no longer offered' in agent.page()


@pytest.mark.parametrize(
    ("turn_off", "marked", "reason"),
    [
        (lambda org: org.configure(enabled=False), 2, "Web Search is off"),
        (lambda org: org.configure(read_pages=False), 1, "Reading web pages is off"),
        (lambda org: org.set_plan("free"), 2, "not part of"),
    ],
)
def test_skill_that_is_off_stays_marked_with_the_reason(agent, org, turn_off, marked, reason):
    turn_off(org)

    page = agent.submit("settings/", **SETTINGS, skills=["web_search", "web_fetch"]).text

    assert page.count("No effect now") == marked and reason in page
    assert agent.saved["skills"] == ["web_search", "web_fetch"]


def test_duplicate_copies_every_setting_and_the_knowledge(agent):
    agent.change(instructions="Help.", guardrails="No law.", skills=["web_search"], helpers=["researcher"])
    agent.change(only_domains=["a.example"], never_domains=["b.example"], depth="advanced", max_results=3)
    agent.change(max_searches=2, hold_unsupported=True)
    agent.teach("Hours", "We open at nine.")

    for handle in "support-copy", "support-copy-2":
        agent.submit("duplicate/")
        copy = agent.author.ok("GET", f"agents/{handle}/")
        assert copy == agent.saved | {"handle": handle, "name": "Support (copy)"}
        assert indexed(agent.author, handle)["Hours"]["status"] == "ready"


def test_researcher_is_a_starting_point_and_stays_as_it_is(agent, org):
    with org.scope():
        url = type(agent.row).objects.get(handle="researcher").get_absolute_url()

    assert agent.pages.post(f"{url}settings/", {"name": "Mine", "handle": "mine"}).status_code == 403
    agent.pages.post(f"{url}duplicate/")

    copy = agent.author.ok("GET", "agents/researcher-copy/")
    assert (copy["skills"], copy["built_in"]) == (["web_search", "web_fetch"], False)


def test_archived_agent_does_not_answer_until_it_is_restored(agent):
    path = f"conversations/{agent.playground()}/messages/"

    agent.submit("archive/")
    assert agent.author.request("POST", path, text="Hello", agent="support").status_code == 400
    agent.submit("archive/", restore="")
    assert agent.ask("Hello")["status"] == "done"


@pytest.mark.parametrize(
    ("method", "path"),
    [("get", path) for path in ("", "knowledge/", "conversations/")]
    + [
        ("post", f"{path}/")
        for path in ("settings", "web-search", "key", "duplicate", "archive", "playground")
    ]
    + [("post", f"knowledge/{path}/") for path in ("pages", "refresh")],
)
def test_pages_are_for_the_organizations_authors(agent, member, new_org, method, path):
    assert getattr(member.pages(), method)(agent.url + path).status_code == 403
    assert getattr(new_org().admin.pages(), method)(agent.url + path).status_code == 404


def test_question_and_answer_is_added_edited_and_removed(agent, model):
    agent.submit("knowledge/", kind="qa", title="Do you ship abroad?", text="No.")
    path = f"knowledge/{agent.indexed()['Do you ship abroad?']['id']}/"
    agent.submit(path, title="Do you ship abroad?", text="Only to Norway.")

    agent.ask("Can you ship it?")
    agent.submit(f"{path}remove/")

    assert "Only to Norway." in str(model.requests) and agent.indexed() == {}


def test_admins_list_links_to_the_editor(agent, admin):
    assert f'href="{agent.url}">Open @support' in admin.pages().get("/admin/agents/agent/").text


@pytest.mark.parametrize("path", ["", "knowledge/", "conversations/"])
def test_more_rows_cost_no_more_queries(agent, org, queries, path):
    def cost_with_one_more(number):
        Authored(org, f"other{number}")
        agent.teach("Hours", "We open at nine.")
        agent.ask("Hello", agent.playground())
        queries.clear()
        agent.page(path)
        return len(queries)

    assert len({cost_with_one_more(number) for number in range(3)}) == 1
