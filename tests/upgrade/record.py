"""Has a release fill a SQLite and a PostgreSQL database, and saves them in tests/upgrade/VERSION/.

    python tests/upgrade/record.py CHECKOUT postgres://USER@HOST:PORT/postgres

CHECKOUT is a clone at the release, whose own processes and fakes do the work. Use a Python that has its
requirements, and a pg_dump on the PATH. The tests find the new folder by themselves. For a later release,
first add its new kinds of row to `fill`, and its new GETs to `rest_paths`. Never record a release again with
newer code. Every key, token and password here is a throwaway.
"""

# ruff: noqa: E402
import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import django

CHECKOUT, POSTGRES_URL = Path(sys.argv[1]).resolve(), sys.argv[2]
sys.path.insert(0, str(CHECKOUT))
os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", PYTHONPATH=str(CHECKOUT))
django.setup()  # The checkout's test helpers import its models.

from aiohttp import web
from clients import Browser, rest_answer, totp_code
from databases import Sqlite, scratch_postgres

from tests.authoring import indexed, upload
from tests.fakes.brave import KEY, FakeBrave, error, page
from tests.fakes.files import pdf, word
from tests.fakes.mcp_server import Crm
from tests.fakes.model import FakeModel, call, search
from tests.fakes.site import FakeSite, article, sitemap
from tests.people import Person, http
from tests.processes import Installation

SECRET_KEY = "throwaway-key-for-the-upgrade-fixtures"
PASSWORD = "correct horse battery"
KEYS = {"organization": f"{KEY}-organization", "agent": f"{KEY}-agent", "integration": "crm-token"}
# A question, and the title of the knowledge that answers it.
QUESTIONS = {
    "How long is shipping for parcels?": "Delivery",
    "Wie lange gelten Gutscheine?": "Geschenke",
    "绿茶应该怎么保存？": "茶叶",
    "Can I get a refund?": "Do you give refunds?",
    "What is the warranty on kettles?": "manual",
    "When are wholesale invoices due?": "terms",
    "Where is the tasting room?": "Visit us",
}
RIGHT, WRONG = "The tower is 330 metres tall [1].", "The tower is 450 metres tall [1]."

model, brave, site, crm = FakeModel().start(), FakeBrave().start(), FakeSite().start(), Crm().start()


class Org:
    """An organization with its people, and the ids of what they have made."""

    def __init__(self, installation, server, database, slug):
        self.installation, self.url, self.database, self.slug = installation, server.url, database, slug
        self.people, self.browsers, self.saved = {}, {}, {}
        printed = installation.ok("create_org", slug, "--plan", "business", "--admin", self.email("admin"))
        browser = self.browsers["admin"] = Browser(self.url)
        form = browser.get(re.search(r"/accounts/\S+", printed)[0]).url.path
        browser.post(form, password1=PASSWORD, password2=PASSWORD)
        self.admin = self.add_token("admin")
        self.author, self.member = self.join("author", "author"), self.join("member", "member")

    def email(self, name):
        return f"{name}@{self.slug}.example"

    def invite(self, name, role):
        invited = self.browsers["admin"].post("/admin/invite/", emails=self.email(name), role=role)
        return re.search(r"/join/[\w-]+/", invited.text)[0]

    def join(self, name, role):
        link, self.browsers[name] = self.invite(name, role), Browser(self.url)
        self.browsers[name].get(link)
        self.browsers[name].post(link, password=PASSWORD)
        return self.add_token(name)

    def add_token(self, name):
        token = self.installation.ok("create_token", self.slug, self.email(name)).splitlines()[-1]
        self.people[name] = Person(self.url, None, token, self.email(name))
        return self.people[name]

    def find(self, table, **values):
        """The id of one of its rows, which REST does not give."""
        rows = self.database.rows()
        [org] = [row["id"] for row in rows["orgs_organization"] if row["slug"] == self.slug]
        [found] = [row for row in rows[table] if (values | {"org_id": org}).items() <= row.items()]
        return re.sub(r"(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-", found["id"], count=1)

    def member_id(self, name):
        [user] = [row for row in self.database.rows()["orgs_user"] if row["email"] == self.email(name)]
        return self.find("orgs_member", user_id=user["id"])


def fill(org):
    for step in (add_settings, add_agents, add_knowledge, add_replies, add_project, add_widget, add_people):
        step(org)
        assert not model.steps, step


def add_settings(org):
    pages = org.browsers["admin"]
    org.installation.ok("set_plan", org.slug, "business", "--allowance", "777")
    rules = {"blocked_domains": ["spam.example"], "private_terms": ["Project Zeppelin"]}
    org.admin.ok("PATCH", "web-search/", enabled=True, keep_queries=True, **rules)
    pages.post("/admin/web-search/", key=KEYS["organization"])
    pages.post("/admin/sites/blocked/add/", confirmed='[["ads.example", "Only adverts"]]')
    pages.post("/admin/allowance/", searches=200)
    pages.post("/admin/allowance/", searches=100, member=org.member_id("member"))
    pages.post("/admin/data/", days=365)
    org.admin.ok("POST", "integrations/", name="crm", url=crm.url, token=KEYS["integration"])
    org.admin.ok("PATCH", "integrations/crm/", read_only_tools=["lookup"])


def add_agents(org):
    agents = {
        "support": {"instructions": "Be kind.", "skills": ["web_search"], "integrations": ["crm"]},
        "clerk": {"skills": ["web_search", "files"], "helpers": ["researcher"], "integrations": ["crm"]},
        "careful": {"skills": ["web_search"], "only_domains": ["a.example"], "hold_unsupported": True},
        "retired": {"guardrails": "No prices.", "never_domains": ["rival.example"], "max_searches": 2},
    }
    for handle, fields in agents.items():
        org.author.ok("POST", "agents/", handle=handle, name=handle.title(), **fields)
    org.saved["agent"] = org.find("agents_agent", handle="support")
    org.browsers["author"].post(f"/agents/{org.saved['agent']}/key/", provider="brave", key=KEYS["agent"])
    org.browsers["author"].post(f"/agents/{org.find('agents_agent', handle='retired')}/archive/")


def add_knowledge(org):
    texts = {
        "Delivery": "Shipping takes three days. Parcels are insured.",
        "Geschenke": "Gutscheine gelten drei Jahre und sind für alle Größen einlösbar.",
        "茶叶": "绿茶应该密封保存在冰箱里。",
    }
    for title, text in texts.items():
        org.author.ok("POST", "agents/support/knowledge/", title=title, text=text)
    upload(org.author, "support", "manual.pdf", pdf("Kettles have a warranty of two years.", "Descale them."))
    upload(org.author, "support", "terms.docx", word("Wholesale invoices are due in thirty days."))
    pages, path = org.browsers["author"], f"/agents/{org.saved['agent']}/knowledge/"
    pages.post(path, kind="qa", title="Do you give refunds?", text="Yes, a refund takes a week.")
    visit = site.serve("/visit", article("The tasting room is beside the harbour. " * 8, "Visit us"))
    listing = site.serve("/sitemap.xml", sitemap(visit), "application/xml")
    pages.post(f"{path}pages/", addresses=f"{listing} {site.url}/gone")
    ready = {title for title, each in indexed(org.author, "support").items() if each["status"] == "ready"}
    assert ready == set(QUESTIONS.values()), ready


def add_replies(org):
    member, chat = org.member, org.member.conversation()
    org.saved["conversation"] = chat
    model.will(search("tower height"), f"{RIGHT} It was built in 1999 [1].")
    claims = member.ask("@researcher how tall is the tower?", chat)["claims"]
    assert [claim["support"] for claim in claims] == ["found", "doubtful"]
    model.will(web.Response(status=400), "It is made of iron. 🗼")
    failed = member.ask('What is it made of? It\'s 100% \\ "odd";\n\\q', chat)
    assert failed["status"] == "failed"
    member.wait(member.ok("POST", f"replies/{failed['id']}/retry/")["reply"])

    brave.will(error(422, "SUBSCRIPTION_TOKEN_INVALID"))
    model.will(search("Project Zeppelin"), search("tea"), "I could not search.")
    assert len(member.ask("@researcher any news?")["notices"]) == 2
    model.will(call("web_fetch", urls=[f"{site.url}/visit"]), "It is beside the harbour [1].")
    member.ask(f"@researcher read {site.url}/visit")
    never = threading.Event()
    model.will(["Once upon a time ", never])
    stopped = member.send("Tell me a story")
    member.first_text(stopped)
    member.ok("POST", f"replies/{stopped}/stop/")
    model.will("Hello.", "Shipping takes three days [1].", "Hello.")
    member.ask("Forget this", member.conversation(temporary=True))
    playground = org.browsers["author"].post(f"/agents/{org.saved['agent']}/playground/").json()["id"]
    assert org.author.ask("How long is shipping?", playground)["sources"]
    org.saved["playground"] = playground
    body = {"model": "assistant", "messages": [{"role": "user", "content": "Hello"}]}
    http.post(f"{org.url}/v1/chat/completions", json=body, headers=member.headers).raise_for_status()

    for decision in ("release", "discard", None):
        model.will(search(), WRONG, call("flag_claims", claims=[]), WRONG, call("flag_claims", claims=[]))
        held = member.ask("@careful how tall?")
        assert held["status"] == "held"
        if decision:
            org.author.ok("POST", f"replies/{held['id']}/{decision}/")
    org.saved["held_reply"] = held["id"]


def add_project(org):
    admin, leaver = org.admin, org.join("leaver", "member")
    people = [org.member.email, leaver.email]
    project = admin.ok("POST", "projects/", name="Tea", agents=["clerk", "assistant"], members=people)["id"]
    files = f"projects/{project}/files/"
    for person, content in ((admin, "First"), (leaver, "Zweite Größe"), (org.member, "# Plan\n\n第三\n")):
        person.ok("PUT", f"{files}notes/plan.md", content=content)
    for path in ("old.md", "pending.md", "rejected.md"):
        admin.ok("PUT", files + path, content="A draft")
    admin.ok("PUT", f"{files}old.md", content="A worse draft")
    org.browsers["admin"].post(f"/projects/{project}/change/old.md", restore=1, base=2)
    admin.ok("DELETE", f"{files}old.md")

    chat = admin.conversation(project=project)
    leaver.send("A note for people only", chat, agent=None)
    model.will(call("ask_agent", handle="researcher", question="How tall?"), search(), RIGHT, RIGHT)
    admin.ask("@clerk ask for help", chat)
    org.saved |= {"project": project, "project_conversation": chat}
    for name, decision in (("approved", "approve"), ("rejected", "reject"), ("pending", None)):
        path = f"{name}.md"
        write, delete = call("write_file", path=path, content=RIGHT), call("delete_file", path=path)
        model.will([search(), call("read_file", path=path)], delete if name == "rejected" else write, "Wait.")
        [change] = admin.ask("@clerk write it down", chat)["approvals"]
        model.will(call("crm__create", name=name), "It waits.")
        [tool_call] = admin.ask("@clerk add a customer", chat)["approvals"]
        if decision:
            admin.ok("POST", f"approvals/{change}/{decision}/")
            admin.ok("POST", f"approvals/{tool_call}/{decision}/")
    org.saved |= {"pending_change": change, "pending_call": tool_call}


def add_widget(org):
    pages, path = org.browsers["author"], f"/agents/{org.saved['agent']}/"
    limits = {"searches_a_reply": 2, "visitor_messages": 40, "daily_messages": 400, "daily_searches": 9}
    pages.post(
        f"{path}publish/", published="on", origins="https://shop.example", tools="crm__lookup", **limits
    )
    look = {"colour": "#123456", "language": "de", "greeting": "Grüß Gott", "show_sources": "on"}
    pages.post(f"{path}appearance/", contact_url="help@shop.example", **look)
    widget = org.find("conversations_widget")
    url = f"{org.url}/widget/{widget}/"
    model.will(search(), RIGHT)
    sent = http.post(f"{url}send/", data={"text": "How tall is the tower?"}).json()
    http.get(f"{url}replies/{sent['reply']}/events/")
    http.post(f"{url}replies/{sent['reply']}/rate/", data={"rating": 1}).raise_for_status()
    org.saved |= {"widget": widget, "visitor_chat": sent["chat"]}


def add_people(org):
    org.saved["invitation"] = org.invite("invited", "author")
    org.browsers["admin"].post(f"/admin/orgs/member/{org.member_id('leaver')}/delete/", post="yes")
    pages = org.browsers["member"]
    pages.post("/accounts/reauthenticate/", password=PASSWORD)
    form = pages.get("/accounts/2fa/totp/activate/").text
    secret = org.saved["totp_secret"] = re.search(r"\b[A-Z2-7]{32}\b", form)[0]
    pages.post("/accounts/2fa/totp/activate/", code=totp_code(secret, time.time()))


def rest_paths(org, person):
    """Every GET that is about data, for all that this person can list."""

    def listed(path):
        return person.request("GET", path).json().get("results", [])

    yield from (
        "web-search/",
        "usage/",
        "agents/",
        "integrations/",
        "projects/",
        "conversations/",
        "approvals/",
    )
    yield from (f"integrations/{each['name']}/" for each in listed("integrations/"))
    yield from (f"approvals/{each['id']}/" for each in listed("approvals/"))
    for agent in listed("agents/"):
        yield from (f"agents/{agent['handle']}/{rest}" for rest in ("", "knowledge/"))
    for project in listed("projects/"):
        files = f"projects/{project['id']}/files/"
        yield from (f"projects/{project['id']}/", files, f"{files}old.md")
        yield from (files + each["path"] for each in listed(files))
    for chat in [*listed("conversations/"), {"id": org.saved["playground"]}]:
        yield from (f"conversations/{chat['id']}/{rest}" for rest in ("", "messages/", "export/"))
        for message in listed(f"conversations/{chat['id']}/messages/"):
            for reply in message["replies"]:
                yield f"replies/{reply['id']}/"
                yield f"replies/{reply['id']}/events/"
                yield from (f"approvals/{each}/" for each in reply["approvals"])


def describe(org):
    tokens = {name: person.token for name, person in org.people.items()}
    answers = {
        name: {path: rest_answer(person, path) for path in rest_paths(org, person)}
        for name, person in org.people.items()
    }
    return org.saved | {"tokens": tokens, "answers": answers}


def record(home, database):
    """Fills the database and returns what was answered. The tests delete globex, so it is full too."""
    installation = Installation(
        home,
        DATABASE_URL=database.url,
        SECRET_KEY=SECRET_KEY,
        BRAVE_BASE_URL=f"{brave.url}/res/v1",
        OUTBOUND_PRIVATE_HOSTS=f"{crm.host},127.0.0.1:{site.port}",
    )
    installation.use(model=model)
    installation.ok("migrate")
    installation.ok("createsuperuser", "--noinput", "--email", "operator@citewell.example")
    with closing(installation):
        server = installation.start("serve")
        orgs = [Org(installation, server, database, slug) for slug in ("acme", "globex")]
        for org in orgs:
            fill(org)
        orgs[1].admin.ok("PATCH", "web-search/", allowed_domains=["a.example", "bücher.example"])
        described = {org.slug: describe(org) for org in orgs}
        server.stop()
    installation.ok("dump", "dump.jsonl.gz")
    fixed = {"secret_key": SECRET_KEY, "password": PASSWORD, "keys": KEYS, "questions": QUESTIONS}
    return fixed | {"recorded_at": time.time(), "orgs": described}


def pg_dump(url):
    command = ["pg_dump", "--column-inserts", "--no-owner", "--no-privileges", url]
    return re.sub(rb"(?m)^\\(un)?restrict \w+\n", b"", subprocess.check_output(command))


def main():
    version = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]
    brave.otherwise = [
        page("a.example/tower", "Tower", "The tower is 330 metres tall."),
        "spam.example/tower",
    ]
    crm.token = KEYS["integration"]
    files, recorded = {}, {}
    with TemporaryDirectory() as folder:
        database = Sqlite(Path(folder) / "citewell.sqlite3")
        recorded["sqlite"] = record(Path(folder), database)
        with closing(sqlite3.connect(database.path)) as connection:
            connection.execute("VACUUM")
        files["sqlite.db"] = database.path.read_bytes()
        files["dump.jsonl"] = gzip.decompress((Path(folder) / "dump.jsonl.gz").read_bytes())
    with TemporaryDirectory() as folder, scratch_postgres(POSTGRES_URL) as database:
        recorded["postgresql"] = record(Path(folder), database)
        files["postgresql.sql"] = pg_dump(database.url)
    files["recorded.json"] = json.dumps(recorded, ensure_ascii=False, indent=1).encode()

    release = Path(__file__).parent / version
    release.mkdir(exist_ok=True)
    for name, data in files.items():
        (release / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    main()
