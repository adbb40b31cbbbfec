"""An agent, with what its author does to it."""

from django.conf import settings

from agents.models import Agent
from tests.people import eventually, http


class Authored:
    def __init__(self, org, handle="support", **fields):
        self.org, self.handle, self.author = org, handle, org.add("author")
        self.author.ok("POST", "agents/", handle=handle, name=handle.title(), **fields)
        with org.scope():
            self.row = Agent.objects.get(handle=handle)
        self.url, self.pages = self.row.get_absolute_url(), self.author.pages()

    @property
    def saved(self):
        return self.author.ok("GET", f"agents/{self.handle}/")

    def change(self, **fields):
        self.author.ok("PATCH", f"agents/{self.handle}/", **fields)

    def page(self, path=""):
        response = self.pages.get(self.url + path)
        assert response.status_code == 200
        return response.text

    def submit(self, path, **fields):
        return self.post(self.url + path, data=fields)

    def post(self, path, **body):
        """Through the running server, which alone finishes an answer that waits for the network."""
        token = "t" * 32
        session = f"{settings.SESSION_COOKIE_NAME}={self.pages.session.session_key}"
        headers = {"Cookie": f"{session}; {settings.CSRF_COOKIE_NAME}={token}", "X-CSRFToken": token}
        return http.post(self.org.server + path, headers=headers, **body)

    def teach(self, title, text):
        return self.author.ok("POST", f"agents/{self.handle}/knowledge/", title=title, text=text)

    def upload(self, name, data):
        return upload(self.author, self.handle, name, data)

    def indexed(self, seconds=30):
        return indexed(self.author, self.handle, seconds)

    def ask(self, text, conversation=None):
        return self.author.ask(text, conversation, agent=self.handle)

    def playground(self):
        return self.submit("playground/").json()["id"]


def upload(person, handle, name, data):
    url = f"{person.server}/api/v1/agents/{handle}/knowledge/"
    return http.post(url, files={"file": (name, data)}, headers=person.headers)


def indexed(person, handle, seconds=30):
    """The agent's knowledge by title, once none of it is waiting."""

    def entries():
        return person.ok("GET", f"agents/{handle}/knowledge/")["results"]

    eventually(lambda: all(each["status"] != "waiting" for each in entries()), seconds)
    return {each["title"]: each for each in entries()}
