"""An agent's widget, as its author sets it up and as strangers use it."""

import re
from itertools import count

from gateways.models import Widget
from tests.admin_pages import words
from tests.fakes.model import verdicts
from tests.people import http

SHOP = "https://shop.example"
LIMITS = {"searches_a_reply": 1, "visitor_messages": 30, "daily_messages": 500}
FROM_THE_WEB = {
    "en": "From the web",
    "de": "Aus dem Web",
    "fr": "Sur le web",
    "it": "Dal web",
    "es": "De la web",
}

_households = count(1)


class Published:
    """@support with Web Search, on one site."""

    def __init__(self, agent, origin=SHOP):
        self.agent, self.org, self.origin = agent, agent.org, origin
        agent.change(skills=["web_search"])
        self.publish()
        self.url = f"{self.org.server}/widget/{self.row.id}/"

    @property
    def row(self):
        with self.org.scope():
            return Widget.objects.get(agent=self.agent.row)

    def try_to_publish(self, **fields):
        return self.agent.submit(
            "publish/", **{"published": "on", "origins": self.origin, **LIMITS, **fields}
        )

    def try_to_style(self, **fields):
        return self.agent.submit("appearance/", **{"colour": "#0f766e", "language": "en", **fields})

    def publish(self, **fields):
        assert self.try_to_publish(**fields).status_code == 302

    def style(self, **fields):
        assert self.try_to_style(**fields).status_code == 302

    def hold_next_reply(self, model, text="Tea cures all."):
        self.agent.change(hold_unsupported=True)
        model.will(text, text)
        model.judge = verdicts(("none", ""))

    def visitor(self, address=None):
        return Visitor(self.url, address or f"2001:db8:{next(_households):x}::1")


class Visitor:
    def __init__(self, url, address):
        # As the proxy in front of Citewell would say it.
        self.url, self.headers = url, {"X-Forwarded-For": address}

    def get(self, path):
        return http.get(self.url + path, headers=self.headers)

    def post(self, path, **fields):
        return http.post(self.url + path, data=fields, headers=self.headers)

    def send(self, text="What is tea?", **fields):
        response = self.post("send/", text=text, **fields)
        if response.status_code == 202:
            self.headers["X-Chat"] = response.json()["chat"]
            self.reply = f"replies/{response.json()['reply']}/"
        return response

    def ask(self, text="What is tea?", **fields):
        """The chat as it stands once the reply has ended."""
        assert self.send(text, **fields).status_code == 202
        self.stream = self.get(f"{self.reply}events/").text
        return self.thread()

    def thread(self):
        return Thread(self.get("thread/"))


class Thread:
    def __init__(self, response):
        self.html, self.words = response.text, words(response)
        self.links = re.findall(r'<a [^>]*href="([^"]+)"[^>]*>([^<]*)', self.html)
