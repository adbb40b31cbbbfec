"""An organization's own model gets all of its calls, and nothing of the operator's."""

import gzip
import io
import json
from zipfile import ZipFile

import pytest
from aiohttp import web

from agents.models import Agent, OwnModel
from billing.models import TokenTally
from console.actions import delete_organization
from console.export import write_archive
from orgs.models import StoredKey
from tests.admin_pages import logged, words
from tests.fakes.model import call, refusal, search
from tests.fakes.proxy import HOST, FakeProxy
from tests.own_models import KEY, model_form, stop_using, typed, use
from tests.people import codes, http
from tests.research.conftest import script  # noqa: F401
from tests.research.helpers import Study
from tests.visitors import Published
from websearch.reading import network


def problem(reply):
    assert reply["status"] == "failed"
    return reply["notices"][-1]["detail"]


def counted(org, kind):
    with org.scope():
        return sum(TokenTally.objects.filter(kind=kind).values_list("tokens", flat=True))


def stored_keys(org):
    with org.scope():
        return list(StoredKey.objects.all())


def run_test(admin, own, **changes):
    form = model_form(admin)
    form.action = "/admin/model/test/"
    return words(form.send(**typed(own, **changes)))


@pytest.mark.parametrize("own_api", ["chat", "responses", "anthropic"])
def test_it_gets_every_call_and_none_of_the_operators_settings(org, admin, model, own, settings, own_api):
    settings.LLM_API_KEY, settings.LLM_CHECK_MODEL, settings.LLM_REASONING_EFFORT = (
        "operators",
        "judge",
        "high",
    )
    settings.LLM_TOOLS, settings.LLM_CONTEXT_TOKENS, settings.LLM_API = False, 512, "responses"
    org.configure(check_claims=True)
    org.set_plan(tokens=0)
    own.usage = lambda body: (900, 0, 100)
    use(admin, own, api=own_api)
    admin.ok("POST", "agents/", handle="boss", name="Boss", helpers=["researcher"], model="big")
    own.will(
        call("ask_agent", handle="researcher", question="Tea?"), search(), "Tea [cite:1].", "Tea [cite:1]."
    )

    assert admin.checked(admin.ask("@boss Tea?"))["check"] == "done"
    body = {"model": "assistant", "messages": [{"role": "user", "content": "Hi"}]}
    assert http.post(f"{admin.server}/v1/chat/completions", json=body, headers=admin.headers).is_success

    assert not model.requests and not model.checks
    assert [each["model"] for each in own.bodies] == ["big", "ours", "ours", "big", "ours"]
    assert own.checks[0]["body"]["model"] == "ours"
    assert all(KEY in str(each) and "operators" not in str(each) for each in own.headers)
    assert "effort" not in json.dumps(own.bodies)
    assert counted(org, TokenTally.DAY) == 6000 and counted(org, TokenTally.BUDGET) == 0


def test_a_widgets_verified_reply_uses_it_too(agent, admin, model, own):
    widget = Published(agent)
    agent.change(hold_unsupported=True)
    use(admin, own)
    widget.visitor().ask("What is tea?")
    assert own.requests and own.checks and not model.requests and not model.checks


def test_other_organizations_keep_the_operators(admin, new_org, model, own):
    use(admin, own)
    assert new_org().admin.ask("@assistant Hi")["model"] == "fake" and not own.requests


def test_it_works_where_the_installation_has_no_model(org, admin, model, own, settings, script):  # noqa: F811
    settings.LLM_BASE_URL = settings.LLM_MODEL = ""
    own.otherwise = model.otherwise
    assert "No model:" in words(admin.pages().get("/"))
    use(admin, own, key="")
    assert "No model:" not in words(admin.pages().get("/"))
    assert Study(admin).run()["status"] == "done"
    assert len(own.requests) == 6 and "Authorization" not in own.headers[0]


def test_authors_choose_among_its_names_and_others_get_the_default(org, admin, own, settings):
    settings.LLM_MODELS = ["theirs"]
    admin.ok("POST", "agents/", handle="old", name="Old", model="theirs")
    use(admin, own, calls_tools="")
    assert admin.ask("@old Hi")["model"] == "ours" and "tools" not in own.bodies[-1]
    assert admin.request("POST", "agents/", handle="new", name="New", model="theirs").status_code == 400
    with org.scope():
        editor = words(admin.pages().get(Agent.objects.get(handle="old").get_absolute_url()))
    assert "Default (ours) ours big theirs (no longer offered" in editor and "calls no tools" in editor


def test_a_failure_has_no_fallback_and_points_to_an_org_admin(admin, model, own, caplog):
    use(admin, own)
    own.will(refusal(401, f"Incorrect API key {KEY}"))
    assert problem(admin.ask()) == "The model's server refused your organization's key. Tell an org admin."
    assert not model.requests and "LLM_" not in caplog.text and KEY not in caplog.text


def test_a_new_address_clears_the_key_and_each_change_is_audited(org, admin, own):
    use(admin, own)
    use(admin, own, key="", context_tokens=8000)
    admin.ask("@assistant Hi")
    use(admin, own, key="", url=f"{own.url}/secret-path/v1")
    admin.ask("@assistant Hi")
    assert [each.get("Authorization") for each in own.headers] == [f"Bearer {KEY}", None]
    assert not stored_keys(org)
    stop_using(admin)
    entries = [
        each for name in ("set", "changed", "moved", "removed") for each in logged(org, f"model.{name}")
    ]
    assert [each.target for each in entries] == [own.host] * 4
    assert "secret-path" not in str([vars(each) for each in entries])
    assert admin.ask("@assistant Hi")["model"] == "fake"


def test_a_key_from_an_older_tab_does_not_go_to_a_newer_address(org, admin, own):
    use(admin, own, key="")
    older = model_form(admin)
    use(admin, own, key="", url=f"{own.url}/other/v1")
    assert "Someone has changed it" in older.send(key=KEY).text and not stored_keys(org)


def test_an_unreadable_key_is_an_error_until_it_is_pasted_again(org, admin, own):
    use(admin, own)
    with org.scope():
        StoredKey.objects.update(sealed="under-another-secret")
    assert problem(admin.ask()).endswith("Tell an org admin.")
    assert "can no longer be read" in run_test(admin, own, key="") and not own.requests
    assert "can no longer be read" in words(admin.pages().get("/admin/model/"))
    use(admin, own)
    assert admin.ask()["status"] == "done"


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"url": "http://me:pw@{host}/v1"}, "without a user name or password"),
        ({"url": "http://{host}/v1?key=1"}, "without a ?"),
        ({"url": "http://{host}/v1/chat/completions"}, "Leave /chat/completions out of the address"),
        ({"url": "{dead}/v1"}, "private network"),
        ({"default_model": "two words"}, "no spaces"),
        ({"context_tokens": "5"}, "2000"),
        ({"key": "kéy"}, "plain characters"),
    ],
)
def test_bad_input_is_neither_saved_nor_called(org, admin, own, dead_url, changes, said):
    changes = {name: value.format(host=own.host, dead=dead_url) for name, value in changes.items()}
    assert said in words(model_form(admin).send(**typed(own, **changes)))
    assert said in run_test(admin, own, **changes) and not own.requests
    with org.scope():
        assert not OwnModel.objects.exists()


def test_the_address_is_checked_at_every_call(admin, own, settings):
    use(admin, own)
    settings.OUTBOUND_PRIVATE_HOSTS = []
    assert problem(admin.ask()) == "The model's server could not be reached. Tell an org admin."
    assert not own.requests


@pytest.mark.parametrize("has_proxy", [False, True])
def test_it_connects_to_the_checked_ip(admin, own, settings, monkeypatch, tmp_path, has_proxy):
    async def resolve(host, port):
        return ["127.0.0.1"]

    monkeypatch.setattr(network, "resolve", resolve)
    proxy, name = FakeProxy(tmp_path), own.host.replace("127.0.0.1", HOST)
    proxy.expects_tls = False
    monkeypatch.setattr("core.tunnel.proxy_for", lambda *target: proxy.url if has_proxy else None)
    use(admin, own, url=f"http://{name}/v1")
    assert admin.ask("@assistant Hi")["status"] == "done"
    assert own.headers[0]["Host"] == name and proxy.hosts == ["127.0.0.1"] * has_proxy


def test_no_redirect_is_followed(admin, model, own):
    use(admin, own)
    own.will(web.Response(status=307, headers={"Location": f"{model.url}/v1/chat/completions"}))
    assert "No model answers" in problem(admin.ask()) and not model.requests


def delta(**fields):
    return b"data: " + json.dumps({"choices": [{"delta": fields}]}).encode() + b"\n\n"


@pytest.mark.parametrize(
    "parts",
    [
        lambda: [b"data: " + b"x" * 2**21],
        lambda: [delta(reasoning="x" * 2**16)] * 300,
        lambda: [delta(reasoning_details=[{"a": [[]] * 500}] * 10)] * 100,
        lambda: [*[delta(reasoning_content="x" * 2**16)] * 40, search(), b"data: [DONE]\n\n"],
    ],
    ids=["one line", "the stream", "many values", "kept for the next step"],
)
def test_too_large_an_answer_is_cut_off(admin, own, parts):
    use(admin, own)
    own.will(parts())
    assert "more than Citewell accepts" in problem(admin.ask())


def test_a_compressed_answer_is_not_unpacked(admin, own):
    use(admin, own)
    body = gzip.compress(delta(content="Hello") + b"data: [DONE]\n\n")
    own.will(web.Response(body=body, headers={"Content-Encoding": "gzip"}))
    reply = admin.ask()
    assert codes(reply) == ["model_error"] and not reply["text"]


@pytest.mark.parametrize("usage", [(9 * 10**8, 0, 5), (-500, -5, -5), (10**30, 0, 10**30), (5, 9000, 5)])
def test_absurd_token_counts_give_way_to_an_estimate(org, admin, own, usage):
    use(admin, own)
    own.usage = lambda body: usage
    assert admin.ask("@assistant Hi")["status"] == "done"
    assert 20 < counted(org, TokenTally.DAY) < 5000


def test_it_costs_a_reply_one_query_at_most(admin, own, queries):
    def cost():
        conversation = admin.conversation()
        queries.clear()
        admin.ask("@assistant Hi", conversation)
        return len(queries)

    without = cost()
    use(admin, own)
    assert cost() <= without + 1


def test_the_button_runs_doctors_checks_and_counts_them(org, admin, own):
    said = run_test(admin, own, other_models="")
    assert all(f"{check} passed" in said for check in ("Model", "Tool calling", "Context"))
    assert counted(org, TokenTally.DAY) > 12_800 and counted(org, TokenTally.BUDGET) == 0
    assert "Tests of your model" in words(admin.pages().get("/admin/")) and not stored_keys(org)


def test_the_button_shows_no_key_page_or_setting(admin, own):
    use(admin, own)
    own.will(refusal(401, f"Wrong: {KEY}"), web.Response(status=404, text="An intranet page"), "Hi", "Hi")
    said = " ".join(run_test(admin, own, key="", other_models="") for _ in range(3))
    assert "The server said: Wrong: ***" in said and "HTTP 404" in said and "did not search" in said
    assert not any(each in said for each in (KEY, "intranet", "LLM_"))


def test_the_button_keeps_the_stored_key_from_another_address_and_is_limited(admin, own, monkeypatch):
    monkeypatch.setattr("console.model_probe.MAX_TESTS_PER_HOUR", 1)
    use(admin, own)
    run_test(admin, own, key="", url=f"{own.url}/other/v1")
    assert own.headers and not any("Authorization" in each for each in own.headers)
    assert "tests an hour" in run_test(admin, own)


def test_export_has_no_key_and_deleting_the_organization_takes_both(org, admin, own):
    use(admin, own, url=f"{own.url}/secret-path/v1")
    with org.scope():
        write_archive(target := io.BytesIO())
        delete_organization(actor=admin.member, typed_slug=org.slug)
        assert not (OwnModel.objects.exists() or StoredKey.objects.exists())
    archive = ZipFile(target)
    assert json.loads(archive.read("data/own_model.jsonl"))["default_model"] == "ours"
    everything = b"".join(map(archive.read, archive.namelist())).decode()
    assert KEY not in everything and "secret-path" not in everything


SET_UP = """
from django_scopes import scope
from agents.models import OwnModel
from agents.own_model.actions import save_model
from orgs.models import Member, Organization
org = Organization.objects.get()
with scope(org=org.id):
    save_model(actor=Member.operator(org), own=OwnModel(url={url!r}, default_model="ours"), key={key!r})
"""


def test_it_outlives_a_dump_a_load_and_a_new_secret_key(installation, own):
    first, second = {"SECRET_KEY": "a1b2c3d4e5" * 6}, {"SECRET_KEY": "f6g7h8i9j0" * 6}
    installation.ok("migrate", **first)
    installation.ok("create_org", "acme", "--plan", "free", "--admin", "ada@acme.example", **first)
    installation.ok("shell", "-c", SET_UP.format(url=f"{own.url}/v1", key=KEY), **first)
    installation.ok("dump", "all.jsonl.gz", **first)
    assert KEY.encode() not in gzip.decompress((installation.home / "all.jsonl.gz").read_bytes())

    installation.settings = second | {
        "CITEWELL_HOME": str(installation.home / "new"),
        "OUTBOUND_PRIVATE_HOSTS": own.host,
    }
    installation.ok("migrate")
    installation.ok("load", "all.jsonl.gz")
    installation.ok("reseal_keys", OLD_SECRET_KEY=first["SECRET_KEY"])
    ada = installation.person(installation.start("serve"), "acme", "ada@acme.example")
    assert ada.ask("@assistant Hi")["model"] == "ours"
    assert own.headers[0]["Authorization"] == f"Bearer {KEY}"
