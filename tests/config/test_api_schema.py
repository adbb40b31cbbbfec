"""The schema, its page, and every operation's answers held against it."""

import base64
import re
import subprocess
import sys

import pytest
from django.conf import settings as config
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from tests.config.contract import CHECKS, Rows, served_schema
from tests.conversations.test_verification import checking_agent, hold
from tests.fakes.brave import error
from tests.fakes.mcp_server import crm  # noqa: F401
from tests.people import Person, http
from tests.research.helpers import report, wait_for_steps

# The names that customers script against.
PROMISED = {
    "Settings": "enabled provider blocked_domains allowed_domains private_terms read_pages keep_queries "
    "check_claims keep_pages",
    "Usage": "used allowance resets_at",
    "Found": "results removed",
    "Result": "url site title age passages",
    "Notice": "code detail",
    "Agent": "handle name instructions built_in skills helpers integrations only_domains never_domains "
    "max_searches max_results hold_unsupported",
    "Integration": "name url",
    "Project": "id name agents members",
    "File": "path content version from_web",
    "Conversation": "id project temporary",
    "Accepted": "id reply",
    "Reply": "id agent status text html sources notices activity approvals claims model usage check recheck",
    "Attachment": "id name pages",
    "Snapshot": "url title read_at text sha256",
    "Source": "number url site title snapshot",
    "Step": "tool status",
    "Claim": "text sources support passage verdict checked_by page now",
    "Study": "id kind question agent project steps rows columns status max_searches progress reply cells",
    "StepProgress": "label status reply",
    "Cell": "row column value support url quote",
    "Watch": "id every next_run_at runs",
    "Run": "at status changed reply",
    "Approval": "status path diff",
}
# What each write succeeds with, by operation.
BODIES = {
    "send_message": {"text": "Hello", "agent": None},
    "edit_message": {"text": "Hello again"},
    "rename_conversation": {"title": "Tea"},
    "confirm_model_notice": {"changed_at": "2027-01-01T00:00:00Z"},
    "save_reply": {"path": "saved.md"},
    "search": {"query": "tea for jo@example.com"},
    "create_agent": {"handle": "new", "name": "New"},
    "add_knowledge": {"title": "Milk", "text": "Milk is cold."},
    "create_project": {"name": "New"},
    "put_file": {"content": "More tea.\n", "version": 1},
    "move_file": {"path": "a.md", "to": "c.md"},
    "create_study": {"kind": "report", "question": "Why?", "steps": ["Tea"]},
}


@pytest.fixture(scope="module")
def document(server):
    return http.get(f"{server}/api/v1/schema/").json()


@pytest.fixture(scope="module")
def schema(server):
    return served_schema(server)


@pytest.fixture
def rows(admin, model, crm):  # noqa: F811
    return Rows(admin, model, crm)


@pytest.fixture
def operations(schema):
    found = sorted(
        (each.ok() for each in schema.get_all_operations()),
        key=lambda each: (each.method == "delete", -len(each.path)),
    )
    return {each.definition.raw["operationId"]: each for each in found}


def judged(person, operation, parameters=None, /, **body):
    path = operation.path.format(**parameters or {}).removeprefix("/api/v1/")
    if path.endswith("attachments/") and operation.method == "post":
        response = person.attach(parameters["id"], "b.txt", "Milk")
        response.request.read()
    else:
        response = person.request(operation.method.upper(), path, **body)
    operation.Case(path_parameters=parameters).validate_response(response, checks=CHECKS[1:])
    return response


def test_the_schema_is_valid_openapi_made_without_warnings(document):
    validate_schema(document)
    assert not GENERATOR_STATS


def test_every_operation_has_a_chosen_id_and_a_summary(operations):
    for name, operation in operations.items():
        assert not re.search("_(list|retrieve|create|update|destroy)$", name), "Add @extend_schema."
        assert operation.definition.raw.get("summary"), f"Give {name} a docstring."


@pytest.mark.parametrize("accept", ["application/json", "application/vnd.oai.openapi+json", "*/*"])
def test_the_schema_is_json_for_anyone(server, accept):
    response = http.get(f"{server}/api/v1/schema/", headers={"Accept": accept, "Authorization": "Bearer no"})
    assert response.json()["components"]["securitySchemes"]["token"]["scheme"] == "bearer"


def test_starting_the_server_does_not_import_the_generator():
    code = "import sys, config.asgi, config.urls; print('drf_spectacular.openapi' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=config.BASE_DIR, capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


def test_the_promised_fields_are_there(document):
    for name, fields in PROMISED.items():
        assert set(fields.split()) <= set(document["components"]["schemas"][name]["properties"]), name


def test_the_promised_defaults_hold(new_org):
    admin = new_org().admin
    defaults = {"enabled": False, "provider": "brave", "read_pages": True, "keep_queries": False}
    defaults |= {"check_claims": True, "keep_pages": True}
    assert defaults.items() <= admin.ok("GET", "web-search/").items()
    agents = admin.ok("GET", "agents/")
    assert {each["handle"]: each["built_in"] for each in agents["results"]} == {
        "assistant": True,
        "researcher": True,
    }
    assert agents["next"] is None
    assert "project" not in admin.ok("POST", "conversations/")
    assert admin.ok("POST", "projects/", name="Tea")["admins"] == [admin.email]


def test_a_long_list_is_walked_by_next(admin, monkeypatch):
    monkeypatch.setattr("orgs.api.Pagination.page_size", 2)
    made = [admin.conversation() for _ in range(3)]
    first = admin.ok("GET", "conversations/")
    last = http.get(first["next"], headers=admin.headers).json()
    assert ([each["id"] for each in first["results"] + last["results"]], last["next"]) == (made[::-1], None)


def test_every_operation_succeeds_as_the_schema_says(admin, rows, operations, model, brave, crm):  # noqa: F811
    checking_agent(admin, brave)
    held = {name: {"id": hold(admin, model)} for name in ("release_reply", "discard_reply")}
    held |= {name: {"id": report(admin, "Tea").id} for name in ("change_plan", "delete_study")}
    held["delete_watch"] = {"id": admin.ok("POST", "watches/", reply=admin.ask()["id"], every="day")["id"]}
    held |= {name: {"id": rows.new_study()} for name in ("finish_study", "start_study")}
    bodies = BODIES | {"add_integration": {"name": "second", "url": crm.url}}
    bodies["create_watch"] = {"reply": admin.ask()["id"], "every": "day"}
    for name, operation in operations.items():
        parameters = held.get(name) or rows.parameters(operation.path)
        response = judged(admin, operation, parameters, **bodies.get(name, {}))
        assert response.is_success, (name, response.text)
        if name == "recheck_reply":
            admin.checked(response.json())
        if name == "retry_reply":
            admin.wait(response.json()["reply"])
        wait_for_steps()


def test_every_operation_refuses_strangers_as_the_schema_says(server, rows, operations, new_org):
    outsider = new_org().admin
    for name, operation in operations.items():
        parameters = rows.parameters(operation.path)
        assert judged(Person(server, None, "wrong", "-"), operation, parameters).status_code == 401, name
        if parameters:
            assert judged(outsider, operation, parameters, **BODIES.get(name, {})).status_code == 404, name


def test_a_plain_member_is_refused_exactly_where_a_role_is_needed(admin, member, rows, operations):
    admin.ok("PATCH", rows.project.api, members=[admin.email, member.email])
    refused = {
        name
        for name, operation in operations.items()
        if judged(member, operation, rows.parameters(operation.path), **BODIES.get(name, {})).status_code
        == 403
    }
    needs_a_role = {name for name, each in operations.items() if "403" in each.definition.raw["responses"]}
    assert refused == needs_a_role - {
        "search",
        "release_reply",
        "discard_reply",
        "recheck_reply",
        "get_snapshot",
        *("create_study", "create_watch", "change_watch"),
    }


def test_stale_and_repeated_writes_are_conflicts(admin, rows, operations):
    for name in ("put_file", "save_reply", "approve", "reject"):
        parameters, body = rows.parameters(operations[name].path), BODIES.get(name, {})
        statuses = [judged(admin, operations[name], parameters, **body).status_code for _ in range(2)]
        assert statuses[1] == 409, name


def test_a_refused_search_always_has_a_code(org, operations, brave, settings):
    def refusal(query="tea"):
        response = judged(org.admin, operations["search"], query=query)
        return response.status_code, response.json()["code"]

    assert refusal("jo@example.com") == (422, "query_screened")
    brave.will(error(422, "SUBSCRIPTION_TOKEN_INVALID"))
    assert refusal() == (502, "invalid_key")
    settings.BRAVE_API_KEY = ""
    assert refusal() == (503, "not_configured")
    org.configure(enabled=False)
    assert refusal() == (403, "search_off")
    settings.REQUESTS_PER_MINUTE = 1
    assert (429, "rate_limited") in [refusal(), refusal()]


@pytest.mark.parametrize("position", ["o=x", "p=soon", "p=0001-01-01T00:00%2B23:00", "p=%00", "r=1&p=a"])
@pytest.mark.parametrize("path", ["conversations/", "agents/"])
def test_a_made_up_cursor_is_a_page_or_a_field_error(admin, path, position):
    cursor = {"cursor": base64.b64encode(position.encode()).decode()}
    response = http.get(f"{admin.server}/api/v1/{path}", params=cursor, headers=admin.headers)
    assert (response.status_code, list(response.json())) in [(400, ["cursor"]), (200, ["results", "next"])]


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["", "nothing/", "usage", "replies/17/", "agents/a%0Ab/"])
def test_an_unknown_path_answers_in_json(admin, method, path):
    response = admin.request(method, path)
    assert response.status_code == 404
    assert "/api/v1/docs/" in response.json()["detail"]


def test_the_reference_loads_only_our_own_files_under_the_usual_policy(server):
    page = http.get(f"{server}/api/v1/docs/")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for address in re.findall(r'(?:src|href)="([^"]+)"', page.text):
        assert address.startswith("/static/")
        assert http.get(server + address).status_code == 200


def test_the_tokens_page_links_to_the_reference(member):
    assert 'href="/api/v1/docs/"' in member.pages().get("/account/tokens/").text
