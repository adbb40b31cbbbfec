"""In a real process, because the apps for OpenID Connect are installed only when OIDC_URL is set."""

import secrets
from contextlib import ExitStack

import httpx
import pytest

from tests.admin_pages import link_in, new_email, words
from tests.fakes.identity import CLIENT_ID, CLIENT_SECRET, FakeIdentity
from tests.processes import Installation

ADMIN = "dana@acme.example"


@pytest.fixture(scope="module")
def identity():
    return FakeIdentity().start()


@pytest.fixture(scope="module")
def address(tmp_path_factory, identity):
    client = {"OIDC_CLIENT_ID": CLIENT_ID, "OIDC_CLIENT_SECRET": CLIENT_SECRET, "OIDC_NAME": "Acme ID"}
    client["OIDC_TRUSTED_DOMAINS"] = "listed.example"
    installation = Installation(tmp_path_factory.mktemp("sso"), OIDC_URL=identity.url, **client)
    installation.ok("migrate")
    installation.ok("create_org", "acme", "--plan", "business", "--admin", ADMIN)
    try:
        yield installation.start("serve").url
    finally:
        installation.close()


def post(browser, path, **fields):
    return browser.post(path, data=fields, headers={"X-CSRFToken": browser.cookies["csrftoken"]})


@pytest.fixture
def sign_in(address, identity):
    """Returns the browser, with the page that it ended on."""
    identity.reset()
    with ExitStack() as browsers:

        def through_the_provider(email, next="/", **claims):
            identity.claims = {"sub": email, "email": email, "email_verified": True, **claims}
            identity.claims = {name: value for name, value in identity.claims.items() if value is not None}
            browser = httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=30)
            assert "Continue with Acme ID" in browsers.enter_context(browser).get("/").text
            browser.page = post(browser, "/accounts/oidc/sso/login/", next=next)
            return browser

        yield through_the_provider


def is_signed_in(browser):
    return browser.get("/account/").url.path == "/account/"


def invite(sign_in, email):
    return link_in(post(sign_in(ADMIN), "/admin/invite/", emails=email, role="author").text, "/join/")


def test_a_member_signs_in_by_their_verified_address(sign_in):
    assert "Org admin in Acme" in words(sign_in(ADMIN.title(), next="/account/").page)


def test_an_invited_person_joins_without_a_password(sign_in):
    email = new_email()
    link = invite(sign_in, email)
    browser = sign_in(email.upper(), next=link)
    assert "Choose a password" not in words(browser.page)
    post(browser, link)
    assert "Agent author in Acme" in words(browser.get("/account/"))


def test_an_address_that_the_provider_does_not_vouch_for_opens_no_account(sign_in):
    assert not is_signed_in(sign_in(ADMIN, sub=secrets.token_hex(), email_verified=False))


def test_someone_who_is_not_invited_gets_no_account_and_is_told_why(sign_in):
    browser = sign_in(new_email())
    assert "Ask an org admin for an invitation" in words(browser.page)
    assert not is_signed_in(browser)


@pytest.mark.parametrize("claims", [{"aud": "another-client"}, {"iss": "another-issuer"}, {"exp": 1}])
def test_a_token_that_is_not_for_this_sign_in_is_refused(sign_in, claims):
    browser = sign_in(ADMIN, **claims)
    assert browser.page.status_code == 401
    assert not is_signed_in(browser)


def test_a_provider_that_is_down_is_named_as_the_cause(sign_in, identity):
    identity.is_down = True
    assert "Signing in with Acme ID did not work" in words(sign_in(ADMIN).page)


def entra(sign_in, email, **claims):
    return sign_in(email, sub=secrets.token_hex(), email_verified=None, **claims)


def test_a10_entra_signs_in_with_its_own_claim_or_for_a_listed_domain(sign_in):
    listed = f"{secrets.token_hex(4)}@listed.example"
    link = invite(sign_in, listed)

    assert is_signed_in(entra(sign_in, ADMIN, xms_edov=True))
    assert "Join Acme" in words(entra(sign_in, listed, next=link).page)
    assert entra(sign_in, listed, xms_edov=False).page.status_code == 403


def test_a10_a_refusal_names_its_cause(sign_in):
    browser = entra(sign_in, ADMIN)

    assert "did not say that it has verified it" in words(browser.page) and not is_signed_in(browser)


def test_a1_the_owners_sign_in_ends_the_earlier_holders_session_and_identity(address, sign_in, identity):
    email, squatters = new_email(), {"sub": secrets.token_hex()}
    link = invite(sign_in, email)
    with httpx.Client(base_url=address, follow_redirects=True, trust_env=False, timeout=30) as squatter:
        squatter.get(link)
        post(squatter, link, password="the squatter's password")
        identity.claims = {"email": new_email(), "email_verified": True, **squatters}
        post(squatter, "/accounts/oidc/sso/login/", process="connect")
        assert is_signed_in(sign_in(new_email(), **squatters))

        owner = sign_in(email)

        assert "have been removed" in words(owner.page) and "Was that you?" in words(owner.page)
        assert not is_signed_in(squatter) and not is_signed_in(sign_in(new_email(), **squatters))
        assert "have been removed" not in words(sign_in(email).page)
