import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import httpx
import pytest

from tests.people import PASSWORD, http

pytestmark = pytest.mark.services


class Pair:
    """Two server processes on one database."""

    def __init__(self, production):
        self.urls = [production.start("serve").url for _ in range(2)]
        token = production.ok("create_token", "acme", "dana@acme.example").splitlines()[-1]
        self.headers = {"Authorization": f"Bearer {token}"}

    def api(self, method, path, url=None, **fields):
        address = f"{url or self.urls[0]}/api/v1/{path}"
        return http.request(method, address, json=fields or None, headers=self.headers)

    def at_once(self, count, action):
        """Calls `action(number, url)`, on the two servers in turn."""
        start = threading.Barrier(count)

        def when_all_are_ready(number, url):
            start.wait()
            return action(number, url)

        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(when_all_are_ready, range(count), islice(cycle(self.urls), count)))


@pytest.fixture
def pair(production):
    return Pair(production)


def admin_session(production, url):
    """Headers for the admin's pages."""
    link = re.search(r"/accounts/\S+", production.ok("password_link", "dana@acme.example"))[0]
    with httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=30) as browser:
        form = browser.get(link).url
        fields = {"password1": PASSWORD, "password2": PASSWORD}
        browser.post(form, data=fields, headers={"X-CSRFToken": browser.cookies["csrftoken"]})
        cookies = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
        return {"Cookie": cookies, "X-CSRFToken": browser.cookies["csrftoken"]}


def test_200_simultaneous_searches_against_an_allowance_of_50_send_exactly_50(production, pair, brave):
    production.ok("set_plan", "acme", "business", "--allowance", "50")
    pair.api("PATCH", "web-search/", enabled=True)
    answers = pair.at_once(200, lambda number, url: pair.api("POST", "search/", url, query=f"tea {number}"))
    assert Counter(answer.json().get("code") for answer in answers) == {None: 50, "monthly_limit": 150}
    assert len(brave.requests) == pair.api("GET", "usage/").json()["used"] == 50


def test_simultaneous_edits_of_a_list_are_exact(production, pair):
    def blocked():
        return pair.api("GET", "web-search/").json()["blocked_domains"]

    def sites(name):
        return [f"{name}-{number}.example" for number in range(490)]

    pair.at_once(10, lambda number, url: pair.api("PATCH", "web-search/", url, blocked_domains=sites(number)))
    assert blocked() in [sites(number) for number in range(10)]

    headers = admin_session(production, pair.urls[0])
    answers = pair.at_once(
        40, lambda n, url: http.post(f"{url}/admin/sites/block/", data={"site": f"{n}.test"}, headers=headers)
    )
    assert {answer.status_code for answer in answers} == {302}
    assert len(blocked()) == 500
