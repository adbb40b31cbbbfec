import json
import re
import threading

from research.models import Step
from research.running.scheduler import scheduler
from tests.fakes.brave import page
from tests.fakes.model import call, offered, search
from tests.people import eventually


def asked(body):
    return next(each["content"] for each in reversed(body["messages"]) if each["role"] == "user")


def subject(body):
    """The step, or the row."""
    return asked(body).removeprefix("Row: ").partition("\n\nColumns")[0].rpartition("\n")[2]


def results(body):
    return [json.loads(each["content"]) for each in body["messages"] if each["role"] == "tool"]


def cell(column, value, quote, source=1, **more):
    return {"column": column, "value": value, "source": source, "quote": quote, **more}


def fill(*cells):
    return call("fill_row", cells=list(cells))


def in_turn(*answers):
    """One answer for each model call of a step."""
    return lambda body: answers[min(len(results(body)), len(answers) - 1)]


def fact(name):
    return f"{name} costs ${10 * len(name)} a month"


class Script:
    """A step searches for its subject, finds one page about it, and repeats that page's one fact."""

    def __init__(self, model, brave):
        self.model, self.brave = model, brave
        # What to do instead, by subject.
        self.steps, self.pages = {}, {}
        self.plan = call("write_plan", steps=["Acme", "Bolt"], rows=["Acme", "Bolt"], columns=["Price"])
        self.writer = lambda body: " ".join(
            re.findall(r"\w+ costs \$\d+ a month \[cite:\d+\]\.", asked(body))
        )
        self.comparison = call("report_changes", changed=False, summary="")
        # The subjects that wait, after their search, until it is set.
        self.waiting, self.open = set(), threading.Event()
        model.otherwise, brave.otherwise = self.answer, self.found

    def found(self, request):
        name = request["q"]
        return self.pages.get(
            name, [page(f"{name.lower().replace(' ', '')}.example/", name, f"{fact(name)}.")]
        )

    def answer(self, body):
        tools, name = offered(body), subject(body)
        step = self.steps.get(name, self.usual)
        if "write_plan" in tools:
            step = self.plan
        elif "report_changes" in tools:
            step = self.comparison
        elif "(The request:)" in asked(body):
            step = self.writer
        return step(body) if callable(step) else step

    def usual(self, body):
        name = subject(body)
        if not results(body):
            return search(name)
        is_row = "fill_row" in offered(body)
        answer = (
            fill(cell("Price", f"${10 * len(name)}", fact(name))) if is_row else f"{fact(name)} [cite:1]."
        )
        return [self.open, answer] if name in self.waiting else answer

    @property
    def searched(self):
        return sorted(request["q"] for request in self.brave.requests)

    def requests_for(self, name):
        return [body for body in self.model.requests if subject(body) == name]

    @property
    def written_from(self):
        return [asked(body) for body in self.model.requests if "(The request:)" in asked(body)][-1]


class Study:
    def __init__(self, person, kind="report", question="What do they cost?", **fields):
        self.person = person
        self.made = person.ok("POST", "studies/", kind=kind, question=question, **fields)
        self.id, self.conversation = self.made["id"], self.made["conversation"]
        self.path = f"studies/{self.id}/"

    def get(self):
        return self.person.ok("GET", self.path)

    def do(self, action):
        response = self.person.request("POST", f"{self.path}{action}/")
        assert response.status_code == 202, response.text
        return self

    def until(self, check, seconds=20):
        return eventually(lambda: check(now := self.get()) and now, seconds)

    def ended(self, seconds=20):
        return self.until(lambda now: now["status"] not in ("planning", "running"), seconds)

    def run(self):
        self.ended()
        return self.do("start").ended()

    @property
    def result(self):
        return self.person.ok("GET", f"replies/{self.get()['reply']}/")

    @property
    def page(self):
        return self.person.pages().get(f"/c/{self.conversation}/").text


def report(person, *steps, **fields):
    return Study(person, steps=list(steps), **fields)


def table(person, *rows, columns=("Price",), **fields):
    return Study(person, "table", rows=list(rows), columns=list(columns), **fields)


def states(study):
    return [each["status"] for each in study["progress"]]


def wait_for_steps():
    """So that none reaches the next test's model."""
    unfinished = Step._base_manager.filter(status__in=Step.ACTIVE)
    eventually(lambda: not (scheduler.running or unfinished.exists()), 30)
