"""Behind a proxy that inspects TLS. Only the proxy knows the way to `service.test`."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from agents.llm import retries
from agents.llm.errors import Cause
from config import env
from core import network
from tests.fakes import mcp_server
from tests.fakes.identity import FakeIdentity
from tests.fakes.model import call
from tests.fakes.proxy import HOST, FakeProxy
from tests.fakes.site import article
from tests.people import cited, codes, http
from websearch.reading import network as addresses

crm = mcp_server.crm

# Nothing listens at these. They stand for a site's public addresses.
CHECKED = ["127.0.0.2", "127.0.0.3"]


@pytest.fixture(scope="module")
def running_proxy(tmp_path_factory):
    return FakeProxy(tmp_path_factory.mktemp("proxy"))


@pytest.fixture
def proxy(running_proxy, settings, monkeypatch):
    async def resolve(host, port):
        return CHECKED

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(network, "is_loopback", lambda host: host == "127.0.0.1")
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)
    running_proxy.reset()
    settings.HTTPS_PROXY = settings.HTTP_PROXY = running_proxy.url.replace("//", "//me:word@")
    settings.SSL_CERT_FILE = running_proxy.certificate
    return running_proxy


def behind(url, scheme="https"):
    return url.replace("http://127.0.0.1", f"{scheme}://{HOST}")


@pytest.mark.every_api
def test_model_and_provider_are_reached_through_it(member, proxy, settings):
    settings.LLM_BASE_URL, settings.BRAVE_BASE_URL = (
        behind(settings.LLM_BASE_URL),
        behind(settings.BRAVE_BASE_URL),
    )
    # Another password, so that no connection of an earlier test is used again.
    settings.HTTPS_PROXY = settings.HTTPS_PROXY.replace("word", member.token)

    assert cited(member.ask()) == ["a.example/tea"]
    assert set(proxy.hosts) == {HOST} and all("Proxy-Authorization: Basic" in head for head in proxy.heads)


def test_untrusted_certificate_is_named_and_not_retried(member, proxy, settings, brave):
    settings.SSL_CERT_FILE, settings.BRAVE_BASE_URL = "", behind(settings.BRAVE_BASE_URL)
    assert (codes(member.ask()), brave.requests) == (["provider_error"], [])

    settings.LLM_BASE_URL = behind(settings.LLM_BASE_URL)
    assert member.ask()["notices"][0]["detail"] == Cause.CERTIFICATE.message and len(proxy.hosts) == 2


def test_proxy_that_refuses_is_named_without_its_password(member, proxy, settings, caplog):
    settings.LLM_BASE_URL, proxy.refused_hosts = "https://elsewhere.test/v1", ["elsewhere.test"]

    assert member.ask()["notices"][0]["detail"] == Cause.PROXY.message and "word" not in caplog.text


@pytest.fixture
def read(member, model):
    def told(url):
        model.will(call("web_fetch", urls=[url]), "Done.")
        member.ask(f"@researcher read {url}")
        return model.tool_results[0]

    return told


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_page_is_read_through_it_at_the_checked_address(read, site, proxy, settings, scheme):
    settings.OUTBOUND_PRIVATE_HOSTS = [f"{HOST}:{site.port}"]
    proxy.expects_tls = scheme == "https"
    url = behind(site.serve("/tea?a=%2F", article("Tea is a drink.")), scheme)

    assert read(url)["results"][0]["url"] == url
    assert (proxy.hosts, site.requests[0].host) == (CHECKED[:1], f"{HOST}:{site.port}")
    assert "Proxy-Authorization: Basic bWU6d29yZA==" in proxy.heads[0]


def test_page_reader_tries_each_checked_address(read, site, proxy, settings):
    settings.OUTBOUND_PRIVATE_HOSTS, url = [f"{HOST}:{site.port}"], behind(site.serve("/", article("Tea.")))

    proxy.refused_hosts = CHECKED[:1]
    assert read(url)["results"]
    proxy.refused_hosts = CHECKED
    assert "proxy" in read(url)["failed"][0]["reason"]


def test_certificate_has_to_be_for_the_name(read, site, proxy, settings):
    settings.OUTBOUND_PRIVATE_HOSTS = [f"other.test:{site.port}"]

    assert "certificate" in read(f"https://other.test:{site.port}/")["failed"][0]["reason"]


def test_private_address_is_refused_before_the_proxy_hears_of_it(admin, read, proxy):
    assert "private network" in read(f"https://{HOST}/")["failed"][0]["reason"]
    assert admin.request("POST", "integrations/", name="crm", url=f"https://{HOST}/").status_code == 400
    assert proxy.hosts == []


def test_integration_is_called_through_it_at_the_checked_address(admin, crm, proxy, settings):
    settings.OUTBOUND_PRIVATE_HOSTS = [crm.host.replace("127.0.0.1", HOST)]
    proxy.refused_hosts = CHECKED[:1]

    added = admin.ok("POST", "integrations/", name="crm", url=behind(crm.url))

    assert (added["problem"], len(added["tools"])) == ("", 5)
    assert (set(proxy.hosts), crm.hosts) == (set(CHECKED), set(settings.OUTBOUND_PRIVATE_HOSTS))
    settings.SSL_CERT_FILE = ""
    assert "certificate" in admin.ok("PATCH", "integrations/crm/")["problem"]
    proxy.refused_hosts = CHECKED
    assert "proxy" in admin.ok("PATCH", "integrations/crm/")["problem"]


def test_sign_on_is_reached_through_it(installation, proxy):
    identity = FakeIdentity().start()
    installation.settings |= {"OIDC_URL": behind(identity.url), "OIDC_CLIENT_ID": "citewell"}
    installation.ok("migrate")
    server = installation.start("serve", https_proxy=proxy.url, SSL_CERT_FILE=proxy.certificate)

    token = "x" * 32
    headers = {"Cookie": f"csrftoken={token}", "X-CSRFToken": token}
    answer = http.post(f"{server.url}/accounts/oidc/sso/login/", headers=headers)

    assert answer.headers["Location"].startswith(f"{identity.url}/authorize") and proxy.hosts == [HOST]


@pytest.mark.parametrize(
    ("url", "no_proxy", "is_direct"),
    [
        ("https://api.example.com", "", False),
        ("https://localhost:8443", "", True),
        ("https://127.0.0.9", "", True),
        ("https://[::1]:8443", "", True),
        ("https://wiki.corp.example", "other.example corp.example", True),
        ("https://wiki.corp.example", ".corp.example", True),
        ("https://wiki.corp.example", "*.corp.example", True),
        ("https://notcorp.example", "corp.example", False),
        ("https://corp.example:8443", "corp.example:8443", True),
        ("https://corp.example", "corp.example:8443", False),
        ("https://10.1.2.3", "10.0.0.0/8", True),
        ("https://api.example.com", "*", True),
        ("https://api.example.com", "localhost *", True),
        ("http://api.example.com", "", True),
    ],
)
def test_which_hosts_are_reached_directly(settings, url, no_proxy, is_direct):
    settings.HTTPS_PROXY, settings.NO_PROXY = "http://proxy.example:3128", no_proxy.split()

    assert network.proxy_for(url) == (None if is_direct else settings.HTTPS_PROXY)


def test_settings_are_read_as_other_tools_read_them(monkeypatch, tmp_path):
    monkeypatch.setattr(
        "os.environ",
        {"a": "proxy:3128", "B": "socks5://me:word@proxy", "C": str(tmp_path), "D": "corp\\me:word@proxy"},
    )

    assert env.proxy("A") == "http://proxy:3128"
    with pytest.raises(ImproperlyConfigured, match=r"^B must be an HTTP proxy[^@]*$"):
        env.proxy("B")
    with pytest.raises(ImproperlyConfigured, match=r"^D must be an HTTP proxy[^@]*$"):
        env.proxy("D")
    with pytest.raises(ImproperlyConfigured, match="PEM"):
        env.certificate_file("C")
