"""A project as its members use it, and the tool calls that a scripted model makes in it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from urllib.parse import quote

from tests.fakes.model import call
from tests.people import http


class Project:
    def __init__(self, owner, *others, agents=("assistant", "researcher")):
        self.owner = owner
        members = [each.email for each in others]
        self.id = owner.ok("POST", "projects/", name="Tea", agents=list(agents), members=members)["id"]
        self.api, self.page = f"projects/{self.id}/", f"/projects/{self.id}/"
        self.conversation = owner.conversation(project=self.id)

    def file(self, path):
        return f"{self.api}files/{quote(path)}"

    def put(self, path, content, **fields):
        return self.owner.ok("PUT", self.file(path), content=content, **fields)

    def get(self, path):
        return self.owner.ok("GET", self.file(path))

    def contents(self):
        listed = self.owner.ok("GET", f"{self.api}files/")["results"]
        return {each["path"]: self.get(each["path"])["content"] for each in listed}

    def ask(self, text="@clerk go on"):
        return self.owner.ask(text, self.conversation)

    def start_afresh(self):
        self.conversation = self.owner.conversation(project=self.id)

    def upload(self, name, data, folder="", replaces=0):
        url, session = f"{self.owner.server}{self.page}upload/", self.owner.pages().session.session_key
        secret = "x" * 32
        headers = {"Cookie": f"sessionid={session}; csrftoken={secret}", "X-CSRFToken": secret}
        return http.post(
            url, files={"file": (name, data)}, data={"in": folder, "replaces": replaces}, headers=headers
        )


def with_clerk(admin, *others, **fields):
    """A project whose @clerk both searches and writes."""
    admin.ok("POST", "agents/", handle="clerk", name="Clerk", skills=["web_search", "files"], **fields)
    return Project(admin, *others, agents=["clerk", "assistant", "researcher"])


def read(path, **more):
    return call("read_file", path=path, **more)


def write(path, content):
    return call("write_file", path=path, content=content)


def delete(path):
    return call("delete_file", path=path)


def ask_agent(handle):
    return call("ask_agent", handle=handle, question="What is tea?")


def at_once(*actions):
    barrier = Barrier(len(actions))

    def run(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))
