"""A model that does anything at all, against an oracle that knows only the table in docs/safety.md."""

import random
from collections import Counter
from itertools import count

import pytest

from tests.fakes import mcp_server
from tests.fakes.model import call, search
from tests.projects.helpers import Project, ask_agent, delete, read, write

crm = mcp_server.crm

PATHS = ["a.md", "b.md"]
# In a batch, whatever can bring text in counts as having happened before whatever acts.
ORDER = {"search": 0, "empty": 0, "read": 0, "helper": 1, "write": 2, "delete": 2, "lookup": 3, "create": 3}
WEIGHTS = [1, 1, 3, 2, 4, 1, 2, 2]


class Oracle:
    """Makes up the model's steps, and works out what has to come of them."""

    def __init__(self, seed):
        self.random, self.serial = random.Random(seed), count()
        self.files = {}  # path: (content, from_web)
        self.calls = Counter()
        self.derived = False

    def message(self, agents):
        self.exposed, self.steps, self.searches, self.helpers = False, [], 0, 0
        return [self.reply() for _ in agents]

    def reply(self):
        """Returns what this reply has to leave waiting."""
        self.held_files, self.held_calls = {}, []
        self.agent(may_ask=True)
        return sorted([*self.held_files, *self.held_calls])

    def agent(self, may_ask):
        for _ in range(self.random.randint(1, 3 if may_ask else 2)):
            kinds = self.random.choices(list(ORDER), WEIGHTS, k=self.random.randint(1, 3))
            batch = [self.action(kind, may_ask) for kind in kinds]
            self.steps.append([as_call(*each) for each in batch])
            for each in sorted(batch, key=lambda each: ORDER[each[0]]):
                self.happen(*each)
        self.steps.append("Done.")

    def action(self, kind, may_ask):
        self.searches += kind in ("search", "empty")
        self.helpers += kind == "helper"
        over_limit = self.searches > 10 or self.helpers > 10
        if over_limit or (kind == "helper" and not may_ask):
            kind = "read"
        return kind, self.random.choice(PATHS), f"text{next(self.serial)}"

    def happen(self, kind, path, text):
        content, marked = self.files.get(path, (None, False))
        match kind:
            case "search":
                self.exposed = self.derived = True
            case "read":
                self.derived |= marked
            case "helper":
                self.agent(may_ask=False)
            case "write" | "delete" if self.exposed:
                self.held_files[path] = text if kind == "write" else None
                if kind == "delete" and content is None:
                    del self.held_files[path]
            case "write":
                self.files[path] = (text, marked or self.derived)
            case "delete":
                self.files.pop(path, None)
            case "create" if self.derived and not self.exposed:
                self.held_calls.append(text)
            case "lookup" | "create" if not self.exposed:
                self.calls[kind, text] += 1


def as_call(kind, path, text):
    return {
        "search": search("tea"),
        "empty": search("nothing"),
        "read": read(path),
        "helper": ask_agent("helper"),
        "write": write(path, text),
        "delete": delete(path),
    }.get(kind) or call(f"crm__{kind}", name=text)


def held_by(admin, reply):
    held = [admin.ok("GET", f"approvals/{id}/") for id in reply["approvals"]]
    return sorted(each["path"] or each["arguments"]["name"] for each in held)


@pytest.mark.parametrize("seed", range(16))
def test_nothing_happens_but_what_the_table_allows(admin, model, brave, crm, seed):
    mcp_server.connect(admin, crm)
    able = {"name": "Agent", "skills": ["web_search", "files"], "integrations": ["crm"]}
    for handle, helpers in {"helper": [], "one": ["helper"], "two": ["helper"]}.items():
        admin.ok("POST", "agents/", handle=handle, helpers=helpers, **able)
    project, oracle = Project(admin, agents=["one", "two"]), Oracle(seed)
    brave.otherwise = lambda body: [] if body["q"] == "nothing" else ["a.example/tea"]

    for _ in range(6):
        if oracle.random.random() < 0.4:
            project.start_afresh()
            oracle.derived = False
        agents = oracle.random.choice([["@one"], ["@one"], ["@one", "@two"]])
        expected = oracle.message(agents)
        model.will(*oracle.steps)

        messages = f"conversations/{project.conversation}/messages/"
        sent = admin.ok("POST", messages, text=" ".join(agents))
        message = next(each for each in admin.ok("GET", messages)["results"] if each["id"] == sent["id"])
        replies = [admin.wait(each["id"]) for each in message["replies"]]

        assert {each["status"] for each in replies} == {"done"} and model.steps == []
        assert [held_by(admin, each) for each in replies] == expected
        assert Counter(crm.calls) == oracle.calls
        files = {path: (text, project.get(path)["from_web"]) for path, text in project.contents().items()}
        assert files == oracle.files
