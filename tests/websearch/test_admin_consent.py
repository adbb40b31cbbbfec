import pytest
from django.conf import settings as django_settings

from orgs.models import StoredKey
from tests.admin_pages import logged, post, search, words
from tests.fakes.brave import KEY
from tests.people import http

PAGE = "/admin/web-search/"


def statement(admin):
    return words(admin.pages().get(PAGE))


def try_key(admin, key=""):
    """Through the server, as the answer is finished on its event loop."""
    session, csrf = admin.pages().cookies[django_settings.SESSION_COOKIE_NAME].value, "a" * 32
    headers = {"Cookie": f"sessionid={session}; csrftoken={csrf}", "X-CSRFToken": csrf}
    return words(http.post(f"{admin.server}{PAGE}test/brave/", data={"key": key}, headers=headers))


def test_the_page_says_what_goes_where_before_the_switch(new_org, settings):
    settings.LLM_BASE_URL = "http://localhost/v1"
    page = statement(new_org().admin).partition("Agree and switch on")[0]
    for fact in (
        "from the conversation and Citewell screens for private details, and the allowed sites",
        "Brave Search, at 127.0.0.1",
        "up to 90 days",
        "localhost receives conversations",
        "Reading a page contacts that site",
    ):
        assert fact in page


def test_switching_on_records_who_agreed_and_to_which_provider(new_org, brave):
    org = new_org()
    assert (search(org.admin), brave.requests) == ("search_off", [])
    page = post(org.admin.pages(), PAGE, do="agree", provider="brave")
    [event] = logged(org, "search.consent_given")
    assert (event.actor, event.after) == (org.admin.email, {"provider": "brave"})
    assert f"{org.admin.email} agreed to Brave Search on {event.created_at:%B}" in words(page)
    assert search(org.admin) is None


def test_another_provider_needs_its_own_consent(org, admin):
    assert "Agree and change to" in words(admin.pages().get(PAGE, {"provider": "offline"}))
    assert admin.ok("GET", "web-search/")["provider"] == "brave"
    post(admin.pages(), PAGE, do="agree", provider="offline")
    assert logged(org, "search.consent_given")[-1].after == {"provider": "offline"}


def test_a_page_left_open_does_not_agree_for_another_organization(new_org):
    read, other = new_org(), new_org()
    other.add("admin", read.admin.email)
    read.admin.member.user.refresh_from_db()
    pages = read.admin.pages()
    assert f'name="shown_for" value="{read.row.id}"' in " ".join(pages.get(PAGE).text.split())
    post(pages, "/account/switch/", org=other.row.id)
    page = post(pages, PAGE, do="agree", provider="brave", shown_for=read.row.id)
    assert "Nothing was saved" in words(page)
    assert not logged(other, "search.consent_given")


def test_a_plan_without_search_names_those_with_it_and_takes_lists(new_org):
    org = new_org("team")
    assert "It comes with the Business and Enterprise plans" in statement(org.admin)
    post(org.admin.pages(), PAGE, do="agree", provider="brave")
    post(org.admin.pages(), "/admin/sites/block/", site="a.example")
    now = org.admin.ok("GET", "web-search/")
    assert (now["enabled"], now["blocked_domains"]) == (False, ["a.example"])


def test_switching_off_stops_the_next_search(admin):
    post(admin.pages(), PAGE, do="off")
    assert search(admin) == "search_off"


def test_the_allow_list_can_be_kept_from_the_provider(org, admin, brave):
    org.configure(allowed_domains=["a.example"])
    search(admin)
    assert "Your allowed sites are not sent" in words(
        post(admin.pages(), PAGE, do="options", read_pages="on")
    )
    search(admin)
    assert ["a.example" in str(request) for request in brave.requests] == [True, False]


def test_an_own_key_is_used_first_and_never_shown_or_logged(org, admin):
    page = post(admin.pages(), PAGE, do="key", key="not-the-right-key")
    assert search(admin) == "invalid_key"
    with org.scope():
        kept = [StoredKey.objects.get().sealed, vars(logged(org, "key.set")[0]), page.text]
    assert "not-the-right-key" not in str(kept)
    post(admin.pages(), PAGE, do="remove_key")
    assert search(admin) is None


def test_a_key_from_before_a_new_secret_key_asks_to_be_pasted_again(admin, settings):
    post(admin.pages(), PAGE, do="key", key=KEY)
    settings.SECRET_KEY = "another secret"
    assert "can no longer be read" in statement(admin)


@pytest.mark.parametrize(
    ("key", "verdict"), [("", "It works"), ("wrong", "refused the key"), ("ke\ny…", "Copy it again")]
)
def test_testing_a_key_says_how_it_went_and_uses_no_allowance(org, admin, key, verdict):
    assert verdict in try_key(admin, key)
    assert org.used == 0
