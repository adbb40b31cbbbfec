"""The first screen says what each agent is for, and suggests only what works."""

import re


def suggested(person, path="/"):
    return re.findall(r'data-ask="(@\w+) ', person.pages().get(path).text)


def test_each_agent_says_what_it_is_for_and_not_its_instructions(admin, member):
    admin.ok(
        "POST", "agents/", handle="hr", name="HR", description="Knows the <handbook>.", instructions="Secret"
    )
    page = member.pages().get("/").text
    assert (
        "Knows the &lt;handbook&gt;." in page
        and "answers with numbered sources" in page
        and "Secret" not in page
    )


def test_the_questions_are_for_an_agent_that_can_answer_here(org, admin, settings):
    project = admin.ok("POST", "projects/", name="Tea", agents=["assistant"])["id"]
    assert suggested(admin) == ["@researcher"] * 3
    assert suggested(admin, f"/projects/{project}/new/") == ["@assistant"] * 3

    org.configure(enabled=False)
    assert suggested(admin) == ["@assistant"] * 3
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""
    assert suggested(admin) == []
