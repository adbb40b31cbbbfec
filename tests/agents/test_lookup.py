"""These run on PostgreSQL too, with TEST_DATABASE_URL."""

import secrets
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.knowledge import index, indexing, tasks
from agents.models import Agent, Document
from documents.words import stems_of
from websearch.models import SiteRule

ANSWERS = {
    "What is your refund policy?": "Return anything within 30 days and we pay the money back.",
    "How long does delivery take?": "Orders are shipped today if you order in time.",
    "Who are you?": "The assistant of a tea shop.",
    "Was kostet der Versand?": "Die Lieferungen sind ab 50 Euro kostenlos.",
    "Comment obtenir un remboursement ?": "Renvoyez l'article avec sa facture.",
    "如何申请退款？": "我们的商品三十天内可以退货。",
}


class Knowledge:
    def __init__(self, org):
        self.org = org
        with org.scope():
            self.agent = Agent.objects.create(org=org.row, name="Help", handle=f"a{secrets.token_hex(4)}")

    def add(self, title, text, url=""):
        with self.org.scope():
            document = Document.objects.create(
                org=self.org.row,
                agent=self.agent,
                kind="text",
                title=title,
                text=text,
                url=url,
                site=urlsplit(url).netloc,
                status="ready",
            )
            indexing.index(document)
        return document

    def titles(self, question, **options):
        with self.org.scope():
            return [each.title for each in index.find(self.agent.id, question, **options)]


@pytest.fixture
def empty(org):
    return Knowledge(org)


@pytest.fixture
def shop(empty):
    for title, text in ANSWERS.items():
        empty.add(title, text)
    return empty


def test_questions_find_their_answers_in_other_words_and_languages(shop):
    refund, delivery, who, german, french, chinese = ANSWERS
    expected = {
        "When am I REFUNDED for a kettle?": refund,
        "shipping of deliveries": delivery,
        "who are you": who,
        "Wie hoch sind die Versandkosten?": german,
        "Ist meine Lieferung gratis?": german,
        "Je voudrais être remboursée": french,
        "我想退货怎么办": chinese,
    }

    assert {question: shop.titles(question) for question in expected} == {
        question: [title] for question, title in expected.items()
    }


def test_sharing_a_trivial_word_is_not_enough(shop):
    questions = [
        "What is the weather today?",
        "What time is it?",
        "Wie ist die Hauptstadt?",
        "我们的天气",
        "",
        "?!",
    ]

    assert [question for question in questions if shop.titles(question)] == []


def test_word_that_every_passage_has_finds_them_only_when_it_is_the_question(empty):
    empty.add("Acme", "\n".join(f"# Part {n} {'of the manual ' * 10}" for n in range(30)))

    assert empty.titles("Does Acme sell parrots?") == []
    assert empty.titles("What is Acme?", limit=2) == ["Acme", "Acme"]


def test_rare_word_outweighs_a_repeated_common_one(empty):
    for number in range(6):
        empty.add(f"Common {number}", "Kettle, kettle, kettle.")
    empty.add("Rare", "Vinegar removes limescale.")

    assert empty.titles("kettle limescale")[0] == "Rare"


def test_pair_whose_question_matches_comes_before_a_mention(empty):
    empty.add("Security", "Never share a password. Reset a shared password.")
    empty.add("How do I reset my password?", "Follow the link on the sign-in page, then look in your mail.")

    assert empty.titles("password reset") == ["How do I reset my password?", "Security"]


def test_best_passages_are_found_among_more_matches_than_are_read(empty, monkeypatch):
    monkeypatch.setattr(index, "MAX_MATCHES", 32)
    padding = "Some other lines come before it. " * 4
    for word in ("kettle", "filter"):
        empty.add("Manual", "\n".join(f"# {padding} {word} {n}" for n in range(20)))
    empty.add("Both", f"{padding} The kettle has a filter.")
    empty.add("Kettle", "It boils water.")

    assert empty.titles("kettle filter")[:2] in (["Both", "Kettle"], ["Kettle", "Both"])


def test_question_at_the_end_of_a_long_message_is_found(shop):
    story = " ".join(f"w{number}" for number in range(5000))

    assert shop.titles(f"{story} Can I have a refund?") == ["What is your refund policy?"]


def test_agent_never_gets_the_passages_of_another(empty, org, new_org):
    colleague, stranger = Knowledge(org), Knowledge(new_org())
    empty.add("Ours", "The launch is in spring.")
    colleague.add("Colleague's", f"The launch code is zebra. {empty.agent.id.hex}wzebra {empty.agent.id.hex}")
    stranger.add("Stranger's", "The launch code is zebra.")

    assert empty.titles("launch code zebra") == ["Ours"]
    assert empty.titles(f'zebra" OR {colleague.agent.id.hex}wzebra* | {stranger.agent.id.hex}:*') == []
    assert colleague.titles("launch code zebra") == ["Colleague's"]
    with org.scope():
        assert index.find(stranger.agent.id, "launch code zebra") == []


def test_what_other_agents_know_does_not_change_the_order(empty, org):
    empty.add("First", "Kettle, kettle.")
    empty.add("Second", "Limescale.")
    Knowledge(org).add("Theirs", "\n".join(f"# Kettle {'and so on ' * 12}" for _ in range(30)))

    assert empty.titles("kettle limescale") == ["First", "Second"]


def test_replaced_and_deleted_text_is_no_longer_found(shop, org):
    document = shop.add("Opening hours", "Closed on Sundays.")
    document.text = "Closed on Mondays."
    with org.scope():
        indexing.index(document)
    assert (shop.titles("Sunday"), shop.titles("Monday")) == ([], ["Opening hours"])

    with org.scope():
        document.delete()
    assert shop.titles("Monday") == []


def test_page_of_a_site_blocked_since_gives_its_place_to_the_next(empty, org):
    empty.add("Kettle", "A kettle.", url="https://blocked.example/kettle")
    empty.add("Manual", "A kettle.", url="https://allowed.example/kettle")
    with org.scope():
        SiteRule.objects.create(org=org.row, kind="blocked", site="blocked.example")

    assert empty.titles("kettle", limit=1) == ["Manual"]


def test_any_text_is_found_by_itself(empty):
    @given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12))
    def check(text):
        document = empty.add(text, "kettle")
        assert empty.titles(f"{text}\0") == ([text] if stems_of(text) else [])
        with empty.org.scope():
            document.delete()

    check()


@pytest.mark.parametrize("question", ["refund", "refund policy for orders shipped to a tea shop"])
def test_longer_question_costs_no_extra_queries(shop, queries, question):
    queries.clear()

    assert shop.titles(question)
    assert len(queries) == 4


def test_knowledge_with_older_stems_is_found_before_and_after_it_is_brought_up_to_date(shop, org):
    document = shop.add("Policies", "Deliveries are insured.")
    with org.scope():
        document.passages.update(words="polic deliver are insured")
        Document.objects.filter(id=document.id).update(stems_version=0)
    assert shop.titles("Is it insured?") == ["Policies"]

    tasks.index_knowledge(str(org.row.id), str(shop.agent.id))

    with org.scope():
        assert not indexing.outdated_documents().exists()
        assert document.passages.get().words.split() == stems_of("Policies Deliveries are insured")
    assert shop.titles("insurance") == ["Policies"]


def test_index_survives_a_migration_that_rebuilds_its_table(installation):
    installation.ok("migrate")
    installation.ok("create_org", "acme", "--plan", "business", "--admin", "a@acme.example")
    script = """
from django.core.management import call_command
from django.db import connection
from django_scopes import scopes_disabled
from agents.knowledge import index, indexing
from agents.models import Agent, Document, Passage
def add(text):
    indexing.index(Document.objects.create(org=agent.org, agent=agent, kind="text", title=text, text=text))
with scopes_disabled():
    agent = Agent.objects.first()
    add("before")
    with connection.schema_editor() as editor:
        editor._remake_table(Passage)
    add("meanwhile")
    call_command("migrate", verbosity=0)
    add("afterwards")
    words = ("before", "meanwhile", "afterwards")
    print([each.title for word in words for each in index.find(agent.id, word)])
"""

    assert "['before', 'meanwhile', 'afterwards']" in installation.ok("shell", "-c", script)


@pytest.mark.parametrize(
    "question, text",
    [
        ("狗可以吗？", "本酒店允许携带猫和狗入住。"),
        ("可以带狗吗", "本酒店允许携带猫和狗入住。"),
        ("Urlaub", "Der Jahresurlaub beträgt 30 Tage."),
    ],
)
def test_g15_g16_word_inside_other_writing_is_found(empty, question, text):
    empty.add("A", text)

    assert empty.titles(question) == ["A"]
