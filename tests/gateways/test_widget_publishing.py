import gettext
import re
from pathlib import Path

import pytest

from tests.admin_pages import logged, words
from tests.fakes import mcp_server
from tests.people import http
from tests.visitors import FROM_THE_WEB, LIMITS, SHOP, Published

crm = mcp_server.crm
ROOT = Path(__file__).parents[2]


@pytest.fixture
def widget(agent):
    return Published(agent)


def test_publishing_gives_one_script_tag_and_is_audited(agent):
    assert "loader.js" not in agent.page("publish/")
    widget = Published(agent)

    assert f'/widget/{widget.row.id}/loader.js" async></script>' in words(
        agent.pages.get(f"{agent.url}publish/")
    )
    assert logged(agent.org, "widget.changed")[0].after["origins"] == [SHOP]


def test_loader_is_under_5_kb(widget):
    loader = http.get(f"{widget.url}loader.js")

    assert loader.headers["Content-Type"].startswith("text/javascript")
    assert len(loader.content) < 5000


def test_only_listed_origins_may_frame_it_and_it_sets_no_cookie(widget):
    widget.publish(
        origins="Shop.example/cart, https://shop.example:443\nhttp://localhost:8080 bücher.example"
    )
    frame = http.get(widget.url)

    allowed = re.search("frame-ancestors ([^;]+)", frame.headers["Content-Security-Policy"])[1]
    assert set(allowed.split()) == {SHOP, "http://localhost:8080", "https://xn--bcher-kva.example"}
    assert not {"x-frame-options", "set-cookie"} & set(frame.headers)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"origins": ""}, "List the sites"),
        ({"origins": "*"}, "Not a site's address"),
        ({"origins": "https://*.shop.example"}, "Not a site's address"),
        ({"origins": "ftp://shop.example"}, "Not a site's address"),
        ({"origins": " ".join(f"s{n}.example" for n in range(51))}, "50 sites"),
        ({"searches_a_reply": 11}, "less than or equal to 10"),
        ({"daily_messages": -1}, "greater than or equal to 0"),
    ],
)
def test_bad_publishing_is_refused_with_its_cause(widget, fields, complaint):
    assert complaint in words(widget.try_to_publish(**fields))
    assert widget.row.origins == [SHOP]


@pytest.mark.parametrize(
    "fields",
    [{"colour": "red"}, {"language": "xx"}, {"contact_url": "javascript:void(0)"}, {"contact_url": "me@"}],
)
def test_bad_appearance_is_not_saved(widget, fields):
    assert "field-error" in widget.try_to_style(greeting="New", **fields).text
    assert widget.row.greeting == ""


@pytest.mark.parametrize("how", ["unpublished", "archived"])
def test_withdrawn_widget_answers_nobody(widget, how):
    visitor = widget.visitor()
    visitor.ask()
    widget.publish(published="") if how == "unpublished" else widget.agent.submit("archive/")

    paths = ["", "loader.js", "thread/", f"{visitor.reply}events/"]
    assert {visitor.get(path).status_code for path in paths} | {visitor.send().status_code} == {404}
    assert "loader.js" not in widget.agent.page("publish/")


def test_member_cannot_publish(agent, member):
    fields = {"published": "on", "origins": SHOP, **LIMITS}
    assert member.pages().post(f"{agent.url}publish/", fields).status_code == 403


def test_tool_of_a_removed_integration_does_not_stay_published(widget, admin, crm):
    mcp_server.connect(admin, crm)
    widget.agent.change(integrations=["crm"])
    widget.publish(tools=["crm__create"])
    widget.agent.change(integrations=[])
    widget.publish()

    assert widget.row.tools == []


def test_appearance_reaches_the_widget(widget):
    widget.style(colour="#ffee00", greeting="<b>Hi</b>", language="de", contact_url="help@shop.example")
    frame = http.get(widget.url).text

    for part in (
        'lang="de"',
        'data-ink="#000000"',
        "&lt;b&gt;Hi",
        '"mailto:help@shop.example"',
        "Neuer Chat",
    ):
        assert part in frame
    assert "Chat mit Support" in http.get(f"{widget.url}loader.js").text


def test_preview_shows_the_valid_values_while_another_is_half_typed(widget):
    page = widget.agent.page("appearance/preview/?colour=%23ff&language=fr&greeting=Salut&contact_url=me@")

    for part in ("Sur le web", "Salut", 'data-colour="#0f766e"'):
        assert part in page
    assert widget.row.language == "en"


def messages_in_use():
    sources = [
        *ROOT.glob("templates/gateways/*"),
        *ROOT.glob("gateways/**/*.py"),
        ROOT / "studio/publishing.py",
    ]
    marked = r"""(?:translate |gettext\(\s*)(["'])(.+?)\1"""
    return {text for source in sources for _, text in re.findall(marked, source.read_text())}


@pytest.mark.parametrize("language", sorted(FROM_THE_WEB.keys() - {"en"}))
def test_every_message_is_translated_and_compiled(language):
    po = ROOT / f"gateways/locale/{language}/LC_MESSAGES/django.po"
    written = dict(re.findall(r'^msgid "(.+)"\nmsgstr "(.+)"$', po.read_text(), re.M))
    with po.with_suffix(".mo").open("rb") as mo:
        compiled = gettext.GNUTranslations(mo)

    assert written.keys() == messages_in_use()
    assert {text: compiled.gettext(text) for text in written} == written, "Run `make translations`."
    for text, translated in written.items():
        assert re.findall(r"%\(\w+\)s", text) == re.findall(r"%\(\w+\)s", translated)
