from datetime import timedelta

import pytest
from django.utils import timezone

from config.settings import CELERY_BEAT_SCHEDULE
from conversations.models import Conversation, Message, Reply
from conversations.tasks import erase_expired
from tests.people import cited
from tests.projects.helpers import Project
from tests.visitors import Published
from websearch.models import KeptQuery


def begun(org, **ago):
    with org.scope():
        Conversation.objects.update(created_at=timezone.now() - timedelta(**ago))


def test_it_searches_and_is_in_no_list(org, member):
    org.configure(keep_queries=True)
    chat = member.conversation(temporary=True)

    assert cited(member.ask("@researcher zeppelin", chat)) == ["a.example/tea"]
    assert member.ok("GET", "conversations/")["results"] == []
    for path in ("/", "/c/?q=zeppelin"):
        assert chat not in member.pages().get(path).text
    assert "erased within a day" in member.pages().get(f"/c/{chat}/").text
    with org.scope():
        assert not KeptQuery.objects.exists()


def test_it_cannot_be_in_a_project(member):
    response = member.request("POST", "conversations/", temporary=True, project=Project(member).id)
    assert (response.status_code, list(response.json())) == (400, ["temporary"])


def test_in_the_widget_it_searches_and_is_in_no_transcript(agent):
    visitor = Published(agent).visitor()

    assert "From the web" in visitor.ask("zeppelin", temporary="").words
    assert "zeppelin" not in agent.page("conversations/")
    chat = visitor.headers["X-Chat"].partition(":")[0]
    assert agent.pages.get(f"{agent.url}conversations/{chat}/").status_code == 404


@pytest.mark.parametrize(("age", "left"), [({"hours": 22}, 3), ({"hours": 23, "minutes": 1}, 1)])
def test_it_is_erased_within_a_day_of_its_start_and_others_stay(org, agent, member, age, left):
    member.ask()
    member.ask(conversation=member.conversation(temporary=True))
    Published(agent).visitor().ask(temporary="")
    begun(org, **age)

    erase_expired()

    with org.scope():
        assert [model.objects.count() for model in (Conversation, Message, Reply)] == [left] * 3
    assert len(member.ok("GET", "conversations/")["results"]) == 1


def test_erasing_is_scheduled_often_enough_for_that():
    assert CELERY_BEAT_SCHEDULE[erase_expired.name]["schedule"] < 3600


def test_visitor_whose_chat_was_erased_starts_a_new_one(org, agent):
    visitor = Published(agent).visitor()
    visitor.ask("First", temporary="")
    begun(org, days=1)
    erase_expired()

    assert visitor.thread().words == ""
    assert visitor.ask("Second", temporary="").words.startswith("Second")
