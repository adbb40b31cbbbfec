"""What a release wrote opens whole. Only released interfaces and SQL are used, so code can move freely."""

import time

from tests.fakes.model import search
from tests.people import http
from tests.upgrade.clients import Browser, totp_code

EMPTY_TABLES = {
    "account_emailconfirmation": "allauth signs its links and stores none",
    "auth_group": "roles are in orgs_member",
    "auth_group_permissions": "there are no groups",
    "django_admin_log": "the audit log replaces it",
}
SEARCH_TABLES = {"conversations_search_entry", "conversations_search_fts_removed"}
REBUILT_TABLES = {"agents_passage", "auth_permission", "django_content_type", *SEARCH_TABLES}
NOT_IN_A_DUMP = {"django_migrations", "django_session"}
BUILT_IN_TEXTS = {"name", "instructions", "description"}
# Read from the conversation's replies instead.
DERIVED_COLUMNS = {"last_agent"}


def losses(old, new, where=""):
    """Yields each place where `new` lacks something of `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        is_built_in = old.get("built_in") or where.startswith("/agents_skill/")
        for key in old.keys() - (BUILT_IN_TEXTS if is_built_in else set()) - DERIVED_COLUMNS:
            if key in new:
                yield from losses(old[key], new[key], f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{where}/{index}")
    elif where.endswith("/export//body") and isinstance(new, str):
        # An export now also says what the checks found.
        lines = iter(new.splitlines())
        yield from (f"{where} lacks {line!r}" for line in old.splitlines() if line not in lines)
    elif old != new:
        yield f"{where} was {old!r} and is {new!r}"


def by_key(rows):
    keyed = {}
    for row in rows:
        links = sorted((name, value) for name, value in row.items() if name.endswith("_id"))
        if len(links) == 2 and len(row) == 3:
            # A many-to-many row, whose own id is not in a dump.
            keyed[str(links)] = {}
        else:
            keyed[next(row[name] for name in ("id", "slug", "session_key") if name in row)] = row
    return keyed


def lost_rows(old, new, skipped):
    old, new = ({table: by_key(each[table]) for table in each.keys() - skipped} for each in (old, new))
    return list(losses(old, new))


def test_the_recording_fills_every_table(upgraded):
    assert {table for table, rows in upgraded.old_rows.items() if not rows} == EMPTY_TABLES.keys()


def test_every_row_and_value_is_kept(upgraded):
    skipped = REBUILT_TABLES | (NOT_IN_A_DUMP if upgraded.route == "load" else set())

    assert lost_rows(upgraded.old_rows, upgraded.new_rows, skipped) == []


def test_old_tokens_get_at_least_the_recorded_answers(upgraded):
    recorded = {slug: org["answers"] for slug, org in upgraded.recorded["orgs"].items()}

    assert list(losses(recorded, upgraded.answers)) == []


def test_password_and_second_factor_sign_in(upgraded):
    browser = upgraded.sign_in("member")
    assert not browser.is_signed_in

    code = totp_code(upgraded.acme["totp_secret"], time.time() + upgraded.clock_offset)
    browser.post("/accounts/2fa/authenticate/", code=code)
    assert browser.is_signed_in


def test_invitation_still_opens(upgraded):
    assert "invited@acme.example" in Browser(upgraded.url).get(upgraded.acme["invitation"]).text


def test_stored_search_keys_reach_the_provider(upgraded):
    for handle, owner in (("researcher", "organization"), ("support", "agent")):
        upgraded.model.will(search(), "Tea is a drink [1].")
        reply = upgraded.person("member").ask(f"@{handle} what is tea?")

        assert (reply["notices"], upgraded.brave.last_key) == ([], upgraded.recorded["keys"][owner])


def test_pending_call_is_made_with_the_stored_key(upgraded):
    upgraded.crm.token = upgraded.recorded["keys"]["integration"]
    # The recorded address was a port of that day.
    upgraded.database.execute(f"UPDATE agents_integration SET url = '{upgraded.crm.url}'")

    upgraded.person("admin").ok("POST", f"approvals/{upgraded.acme['pending_call']}/approve/")

    assert upgraded.crm.calls == [("create", "pending")]


def test_pending_file_change_can_be_approved(upgraded):
    admin, acme = upgraded.person("admin"), upgraded.acme

    admin.ok("POST", f"approvals/{acme['pending_change']}/approve/")

    assert "330 metres" in admin.ok("GET", f"projects/{acme['project']}/files/pending.md")["content"]


def test_held_reply_can_be_released(upgraded):
    reply = upgraded.person("author").ok("POST", f"replies/{upgraded.acme['held_reply']}/release/")

    assert (reply["status"], reply["text"]) == ("done", "The tower is 450 metres tall [1].")


def test_knowledge_is_found_right_after_start_up(upgraded):
    expected = {question: [title] for question, title in upgraded.recorded["questions"].items()}

    assert upgraded.first_sources == expected


def test_new_knowledge_is_found_beside_the_old(upgraded):
    fields = {"title": "Samovars", "text": "We repair samovars on Mondays."}
    upgraded.person("author").ok("POST", "agents/support/knowledge/", **fields)

    for question, title in (upgraded.recorded["questions"] | {"Who repairs samovars?": "Samovars"}).items():
        assert upgraded.sources_for(question) == [title]


def test_old_conversation_continues_with_its_history(upgraded):
    upgraded.model.will("It is in Paris.")

    reply = upgraded.person("member").ask("And where is it?", upgraded.acme["conversation"])

    assert (reply["agent"], reply["status"], reply["text"]) == ("researcher", "done", "It is in Paris.")
    assert "330 metres" in str(upgraded.model.requests[0])


def test_old_file_gets_its_next_version(upgraded):
    member, path = upgraded.person("member"), f"projects/{upgraded.acme['project']}/files/notes/plan.md"

    member.ok("PUT", path, content="Fourth", version=3)

    saved = member.ok("GET", path)
    assert (saved["content"], saved["version"]) == ("Fourth", 4)


def test_old_file_is_found_by_its_content(upgraded):
    page = upgraded.sign_in("admin").get(f"/projects/{upgraded.acme['project']}/files/?q=tall+tower")

    assert "The <mark>tower</mark> is 330 metres <mark>tall</mark>" in page.text


def test_old_replies_and_files_are_found_from_the_sidebar(upgraded):
    page = upgraded.sign_in("admin").get("/c/?q=330+metres").text

    assert f'href="/c/{upgraded.acme["project_conversation"]}/#r-' in page
    assert f'href="/projects/{upgraded.acme["project"]}/file/' in page


def test_widget_opens_and_continues_the_visitors_chat(upgraded):
    url, chat = f"{upgraded.url}/widget/{upgraded.acme['widget']}/", {"X-Chat": upgraded.acme["visitor_chat"]}
    assert "Grüß Gott" in http.get(url).text
    assert "shop.example" in http.get(f"{url}loader.js").text

    upgraded.model.will("It is in Paris.")
    sent = http.post(f"{url}send/", data={"text": "And where is it?"}, headers=chat).json()
    http.get(f"{url}replies/{sent['reply']}/events/", headers=chat)

    thread = http.get(f"{url}thread/", headers=chat).text
    assert "330 metres" in thread and "It is in Paris." in thread


def test_main_pages_open(upgraded):
    pages = """
        / /c/ /c/{project_conversation}/ /inbox/ /inbox/{pending_change}/ /account/
        /projects/ /projects/{project}/ /projects/{project}/settings/ /projects/{project}/files/
        /projects/{project}/file/approved.md /projects/{project}/history/notes/plan.md
        /agents/ /agents/{agent}/ /agents/{agent}/knowledge/ /agents/{agent}/publish/
        /agents/{agent}/appearance/ /agents/{agent}/conversations/
        /admin/ /admin/web-search/ /admin/private-terms/ /admin/allowance/ /admin/data/
        /admin/websearch/blockedsite/ /admin/agents/agent/ /admin/agents/integration/
        /admin/orgs/member/ /admin/orgs/invitation/ /admin/orgs/auditevent/
    """
    browser = upgraded.sign_in("admin")

    for path in pages.format(**upgraded.acme).split():
        response = browser.get(path)
        assert response.status_code == 200 and not response.url.path.startswith("/accounts/"), path


def test_deleting_an_organization_leaves_no_row_of_it(upgraded):
    [org_id] = [row["id"] for row in upgraded.old_rows["orgs_organization"] if row["slug"] == "globex"]

    upgraded.sign_in("admin", "globex").post("/admin/data/", slug="globex")

    assert [table for table, rows in upgraded.database.rows().items() if org_id in str(rows)] == []
    assert upgraded.person("admin", "globex").request("GET", "usage/").status_code == 401
    assert upgraded.person("admin").ok("GET", f"projects/{upgraded.acme['project']}/files/")["results"]


def test_upgraded_data_can_be_dumped_and_loaded_again(upgraded, new_database, empty_schema):
    database = new_database(empty_schema)

    upgraded.installation.ok("load", "again.jsonl.gz", DATABASE_URL=database.url)

    assert lost_rows(upgraded.new_rows, database.rows(), REBUILT_TABLES | NOT_IN_A_DUMP) == []
