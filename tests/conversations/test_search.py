"""The sidebar's search, as its requests see it."""

import re
from html import unescape

import pytest
from django.core.management import call_command
from django.db import connection

from conversations.models import Conversation, Message, Reply
from conversations.search import index, results
from conversations.search.tasks import update_index
from tests.conversations.test_verification import checking_agent, hold
from tests.fakes.brave import page
from tests.fakes.files import pdf
from tests.fakes.model import search
from tests.people import eventually, http
from tests.projects.helpers import Project


def answer(person, words, **more):
    session = person.pages().cookies["sessionid"].value
    response = http.get(
        f"{person.server}/c/", params={"q": words, **more}, headers={"Cookie": f"sessionid={session}"}
    )
    assert response.status_code == 200
    return response.text


def links(person, words, **more):
    return [
        unescape(url) for url in re.findall(r'<a class="row" href="(.*?)"', answer(person, words, **more))
    ]


def marks(person, words):
    return {unescape(each) for each in re.findall("<mark>(.*?)</mark>", answer(person, words))}


def write(person, text, conversation=None):
    """Returns the link to the message."""
    conversation = conversation or person.conversation()
    sent = person.ok("POST", f"conversations/{conversation}/messages/", text=text, agent=None)
    return f"/c/{conversation}/#m-{sent['id']}"


def indexed_words(org):
    with connection.cursor() as cursor:
        cursor.execute("SELECT words FROM conversations_search_entry WHERE org_id = %s", [org.row.id.hex])
        return {word for (words,) in cursor.fetchall() for word in (words or "").split()}


@pytest.mark.parametrize(
    ("text", "typed", "marked"),
    [
        ("Die ÜBERSTUNDEN im Mai", "überstunden", {"ÜBERSTUNDEN"}),
        ("Die Überstunden im Mai", "uberst", {"Überstunden"}),
        ("Die Straße", "STRASSE", {"Straße"}),
        ("Условия ДОГОВОРА аренды", "договор аренды", {"ДОГОВОРА", "аренды"}),
        ("Η οδός", "ΟΔΟΣ", {"οδός"}),
        ("Łódź, Tromsø, İstanbul", "lodz tromso istanbul", {"Łódź", "Tromsø", "İstanbul"}),
        ("Un cafe\u0301 noir", "café", {"cafe\u0301"}),
        ("Tiếng Việt", "tieng viet", {"Tiếng", "Việt"}),
        ("C’est l’été", "l'ete", {"l", "été"}),
        ("Лише пʼять днів", "п'ять", {"п", "ять"}),
        ("Ask O'Brien", "oʼbrien", {"O", "Brien"}),
        ("قرأت الْكِتَاب أمس", "كتاب", {"الْكِتَاب"}),
        ("زرت الجامعة والمدرسة", "مدرسة", {"والمدرسة"}),
        ("زرت الجامعة والمدرسة", "المدرسة", {"والمدرسة"}),
        ("שָׁלוֹם לכולם", "שלום", {"שָׁלוֹם"}),
        ("यह किताब अच्छी है", "किताब", {"किताब"}),
        ("明天北京的天气怎么样", "北京的天气", {"北京的天气"}),
        ("我喜欢喝茶", "茶", {"茶"}),
        ("東京タワーの高さ", "タワー", {"タワー"}),
        ("계약서를 보냈습니다", "계약", {"계약"}),
        ("ฉันชอบดื่มกาแฟทุกเช้า", "กาแฟ", {"กาแฟ"}),
        ("It is what it is", "what it", {"It", "what", "it"}),
    ],
)
def test_words_match_in_any_case_accent_and_script(member, text, typed, marked):
    write(member, "Something else")
    link = write(member, text)

    assert (links(member, typed), marks(member, typed)) == ([link], marked)


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("Green tea", "green coffee"),
        ("Green tea", "reen"),
        ("A team sheet", "tea sheet"),
        ("กา าแ แฟ", "กาแฟ"),
    ],
)
def test_near_misses_are_not_found(member, text, typed):
    write(member, text)

    assert "Nothing matches" in answer(member, typed)


def test_a_reply_is_found_by_its_text_its_sources_and_with_its_question(member, model, brave):
    brave.will([page("harbour.example/fees", "Mooring tariffs")])
    model.will(search(), "A **berth** costs little [1].")
    chat = member.conversation()
    reply = member.ask("@researcher what about Hamburg?", chat)

    for words in ("berth", "mooring", "harbour.example", "hamburg berth costs"):
        assert links(member, words) == [f"/c/{chat}/#r-{reply['id']}"], words
    assert "A <mark>berth</mark> costs little." in answer(member, "berth")
    assert "Source: <mark>Mooring</mark> tariffs · harbour.example" in answer(member, "mooring")


def test_a_reply_is_found_once_it_has_ended(member, model, gate):
    model.will(["Samovars ", gate, "boil."])
    reply_id = member.send("@assistant hello")
    member.first_text(reply_id)
    assert len(links(member, "hello")) == 1 and links(member, "samovars") == []

    gate.set()
    member.wait(reply_id)

    assert len(links(member, "samovars")) == 1


def test_titles_come_first_then_the_newest_and_each_conversation_once(member):
    titled, older, newer = (member.conversation() for _ in range(3))
    for chat in (titled, older, newer):
        write(member, "Hello", chat)
    member.ok("PATCH", f"conversations/{titled}/", title="Oolong")
    *_, in_older, in_newer = (write(member, "More oolong", chat) for chat in (older, older, newer))

    assert links(member, "oolong") == [f"/c/{titled}/", in_newer, in_older]

    member.ok("PATCH", f"conversations/{titled}/", title="Sencha")
    assert (links(member, "oolong"), links(member, "sencha")) == ([in_newer, in_older], [f"/c/{titled}/"])


@pytest.mark.parametrize("scanned", [0, 7, 100])
def test_results_come_in_pages_up_to_a_limit(admin, member, monkeypatch, scanned):
    monkeypatch.setattr(index, "SCANNED", scanned)
    monkeypatch.setattr(results, "PAGE_SIZE", 4)
    monkeypatch.setattr(results, "MAX_RESULTS", 8)
    written = [write(member, f"Oolong tea {number}") for number in range(9)]
    write(admin, "Oolong tea")
    write(member, "Oolong team")

    assert links(member, "tea oolo") + links(member, "tea oolo", skip=4) == written[:0:-1]
    assert 'data-skip="4"' in answer(member, "oolong") and "There are more" in answer(
        member, "oolong", skip=4
    )
    assert links(member, "oolong", skip=10**14) == []


def test_an_attachment_is_found_by_name_and_opens_at_the_match(org, member):
    chat = member.conversation()
    id = member.attach(chat, "Jahresbericht.pdf", pdf("Cover", "The zeppelin fleet grew.")).json()["id"]

    assert links(member, "jahresb") == [f"/attachments/{id}/"]
    [link] = links(member, "zeppelin fleet")
    assert '<mark id="mark">zeppelin fleet</mark>' in member.pages().get(link).text

    assert member.request("DELETE", f"conversations/{chat}/attachments/{id}/").is_success
    assert links(member, "zeppelin") == [] and not {"zeppelin", "jahresbericht"} & indexed_words(org)


def test_a_project_file_is_found_as_it_is_now(admin):
    project = Project(admin)
    project.put("notes/plan.md", "Buy a zeppelin.")
    assert links(admin, "zeppelin") == links(admin, "notes plan") == [f"{project.page}file/notes/plan.md"]

    project.put("notes/plan.md", "Buy a balloon.")
    admin.ok("POST", f"{project.api}move/", path="notes", to="archive")
    assert links(admin, "balloon") == links(admin, "archive") == [f"{project.page}file/archive/plan.md"]
    assert links(admin, "zeppelin") == links(admin, "notes") == []

    admin.ok("DELETE", project.file("archive/plan.md"))
    assert links(admin, "balloon") == links(admin, "archive") == []


def test_a_file_with_too_many_different_words_is_found_by_its_start(admin):
    project = Project(admin)
    project.put("ids.txt", " ".join(f"n{number}" for number in range(130_000)))

    assert eventually(lambda: links(admin, "n40000")) == [f"{project.page}file/ids.txt"]


def test_only_what_the_member_may_see_is_found(org, new_org, admin, member):
    project = Project(admin, member)
    project.put("a.md", "Zeppelin")
    shared = write(admin, "Zeppelin", project.conversation)
    for person in (admin, new_org().admin):
        write(person, "Zeppelin")
    for person, chat in ((admin, admin.conversation()), (member, member.conversation(temporary=True))):
        write(person, "Zeppelin", chat)
        assert person.attach(chat, "zeppelin.txt", b"Zeppelin").is_success
    assert set(links(member, "zeppelin")) == {shared, f"{project.page}file/a.md"}

    member.pages().post(f"{project.page}leave/")

    assert links(member, "zeppelin") == []


def test_what_the_index_suggests_is_checked_again(admin, member, monkeypatch):
    monkeypatch.setattr(index, "AUDIENCE_LENGTH", 0)
    write(admin, "Zeppelin")
    own = write(member, "Zeppelin")

    assert links(member, "zeppelin") == [own]


def test_temporary_chats_and_steps_are_never_indexed(org, member):
    write(member, "Zeppelin", member.conversation(temporary=True))
    chat = member.conversation()
    write(member, "Hello", chat)
    with org.scope():
        step = Message.objects.create(org=org.row, conversation_id=chat, text="Blimp", kind=Message.Kind.STEP)
        Reply.objects.create(org=org.row, message=step, status="done", text="Balloon")

    assert links(member, "blimp") == links(member, "balloon") == []
    assert indexed_words(org) == {"hello", f"{index.IN_NAME}hello"}


def test_a_held_reply_is_found_only_once_released(org, member, model, brave):
    author = org.add("author")
    checking_agent(author, brave)
    reply_id = hold(member, model)
    assert links(member, "zeppelin") == [] and "zeppelin" not in indexed_words(org)

    author.ok("POST", f"replies/{reply_id}/release/")

    assert [link.partition("#")[2] for link in links(member, "zeppelin")] == [f"r-{reply_id}"]


@pytest.mark.parametrize(
    "typed",
    ['"tea', "tea*", "tea:*", "(tea) & | !", "'tea' \\", "-tea", "^tea", "tea\0", "§ tea", "tea " * 500],
)
def test_what_is_typed_is_never_syntax(member, typed):
    link = write(member, "Green tea")

    assert links(member, typed) == [link]


def test_operators_are_words_and_markup_is_text(member):
    write(member, "Green tea")
    link = write(member, "<script>tea</script> OR NOT <b>")

    assert links(member, "tea OR NOT") == [link]
    assert "&lt;script&gt;<mark>tea</mark>" in answer(member, "tea")
    assert "“<bdi>&lt;%&gt;</bdi>”" in answer(member, "<%>")


def test_a_search_says_when_the_index_is_behind_and_the_task_catches_up(org, member, monkeypatch):
    monkeypatch.setattr(results, "CATCH_UP_SECONDS", -1)
    link = write(member, "Zeppelin")
    assert "Still indexing" in answer(member, "zeppelin")

    eventually(lambda: update_index() or "zeppelin" in indexed_words(org), 60)

    assert links(member, "zeppelin") == [link] and "Still indexing" not in answer(member, "zeppelin")


@pytest.mark.parametrize("change", ["rename", "delete"])
def test_a_change_during_indexing_is_not_overwritten(org, member, monkeypatch, change):
    with org.scope():
        chat = Conversation.objects.create(org=org.row, owner=member.member, title="Zeppelin").id
    terms_of = index.terms_of

    def after_a_change(text):
        member.ok("PATCH" if change == "rename" else "DELETE", f"conversations/{chat}/", title="Balloon")
        return terms_of(text)

    with monkeypatch.context() as patched, org.scope():
        patched.setattr(index, "terms_of", after_a_change)
        index.catch_up(org.row.id, seconds=10)

    assert indexed_words(org) == set()
    assert links(member, "balloon") == ([f"/c/{chat}/"] if change == "rename" else [])


def test_migrate_restores_a_trigger_that_was_dropped(org, member):
    table = "" if connection.vendor == "sqlite" else "ON conversations_message"
    connection.cursor().execute(f"DROP TRIGGER conversations_message_search_insert {table}")
    before = write(member, "Zeppelin one")

    call_command("migrate", verbosity=0)

    after = write(member, "Zeppelin two")
    assert links(member, "zeppelin") == [after, before]


@pytest.mark.parametrize("size", [1, 6])
def test_more_results_cost_no_extra_queries(admin, queries, size):
    project, pages = Project(admin), admin.pages()
    for number in range(size):
        chat = admin.conversation(project=project.id)
        write(admin, "Tea", chat)
        admin.attach(chat, "a.txt", b"Tea")
        project.put(f"{number}.md", "Tea")
    eventually(lambda: len(links(admin, "tea")) == 3 * size)
    queries.clear()

    pages.get("/c/?q=tea")

    assert len(queries) == 12, "\n".join(queries)


def test_erased_words_leave_the_files_of_sqlite(installation):
    installation.ok("migrate")
    installation.ok("create_org", "acme", "--plan", "business", "--admin", "dana@acme.example")
    dana = installation.person(installation.start("serve"), "acme", "dana@acme.example")
    chat, project = dana.conversation(), dana.ok("POST", "projects/", name="Tea")["id"]
    write(dana, "Something that stays")
    write(dana, "ZUGZWANG", chat)
    dana.attach(chat, "a.txt", b"QUIXOTRY")
    dana.ok("PUT", f"projects/{project}/files/a.md", content="XYLOPHONE")

    def in_the_files():
        """Only the index has them in small letters. It may store a word's first letters apart."""
        data = b"".join(each.read_bytes() for each in installation.home.glob("*.sqlite3*"))
        return [word for word in (b"gzwang", b"ixotry", b"lophone") if word in data]

    eventually(lambda: len(in_the_files()) == 3, 30)
    for path in (f"conversations/{chat}/", f"projects/{project}/"):
        dana.ok("DELETE", path)

    eventually(lambda: not in_the_files(), 30)
