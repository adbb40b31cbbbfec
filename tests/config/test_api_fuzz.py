"""schemathesis against the running server. FUZZ_EXAMPLES=200 makes it a long run."""

import os
from collections import defaultdict

import pytest
import requests
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.config.contract import CHECKS, Rows, served_schema
from tests.fakes.mcp_server import crm  # noqa: F401

pytestmark = pytest.mark.services

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))
FUZZ = settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))


def deletions_last(operation):
    holds_other_rows = operation.path.endswith(("conversations/{id}/", "projects/{id}/"))
    is_deletion = operation.method == "delete"
    return (is_deletion, is_deletion and holds_other_rows, -len(operation.path))


def test_generated_requests_get_no_500_and_no_answer_outside_the_schema(org, model, crm, settings, dead_url):  # noqa: F811
    settings.REQUESTS_PER_MINUTE = 0
    settings.TAVILY_BASE_URL = settings.OPENAI_SEARCH_BASE_URL = dead_url
    rows, statuses, session = Rows(org.admin, model, crm), defaultdict(set), requests.Session()
    session.trust_env = False

    def send(case, is_real):
        if is_real:
            case.path_parameters = rows.parameters(case.path)
        if case.operation.label == "POST /api/v1/integrations/":
            # The one address that the server would contact is always our own fake's.
            case.body = case.body | {"url": crm.url} if isinstance(case.body, dict) else []
        response = case.call(base_url=org.server, headers=org.admin.headers, session=session)
        statuses[case.operation.label].add(response.status_code)
        case.validate_response(response, checks=CHECKS)
        if case.operation.label == "PATCH /api/v1/web-search/":
            org.configure(enabled=True, provider="brave", blocked_domains=[], allowed_domains=[])
        elif case.operation.label == "PATCH /api/v1/agents/{handle}/" and response.status_code == 200:
            org.admin.ok("PATCH", f"agents/{response.json()['handle']}/", handle="clerk", archived=False)

    operations = [each.ok() for each in served_schema(org.server).get_all_operations()]
    for operation in sorted(operations, key=deletions_last):
        for mode in GenerationMode if operation.body else [GenerationMode.POSITIVE]:
            mostly = st.sampled_from([True, True, True, False])
            FUZZ(given(case=operation.as_strategy(generation_mode=mode), is_real=mostly)(send))()

    assert [each.label for each in operations if statuses[each.label] <= {401, 404}] == []
