"""What happens to a widget's chats and counts when its agent changes."""

import pytest

from billing import tallies
from billing.models import Tally
from conversations.models import Reply
from gateways.widget.actions import messages_this_month
from tests.admin_pages import words
from tests.people import eventually
from tests.visitors import Published


@pytest.fixture
def widget(agent):
    return Published(agent)


def statuses(org):
    with org.scope():
        return dict(Reply.objects.values_list("message__conversation__channel", "status"))


@pytest.mark.parametrize("how", ["unpublished", "archived"])
def test_f2_withdrawing_stops_the_visitors_replies_and_no_others(widget, org, model, gate, how):
    model.otherwise = lambda _: ["Tea is ", gate, "a drink."]
    widget.visitor().send()
    members_reply = widget.agent.author.send("@support what is tea?")
    eventually(lambda: len(model.requests) == 2)

    widget.publish(published="") if how == "unpublished" else widget.agent.change(archived=True)

    eventually(lambda: statuses(org)["widget"] == "stopped")
    gate.set()
    assert widget.agent.author.wait(members_reply)["status"] == "done"


def test_f2_saving_a_published_widget_stops_nothing(widget, model, gate):
    model.will(["Tea is ", gate, "a drink."])
    visitor = widget.visitor()
    visitor.send()
    widget.publish(daily_messages=9)
    widget.agent.change(name="Help")
    gate.set()

    assert '\\"done\\"' in visitor.get(f"{visitor.reply}events/").text


def test_c7_count_of_visitors_messages_follows_a_change_of_handle(widget, org, admin):
    widget.visitor().ask()
    widget.agent.change(handle="help")
    widget.visitor().ask()

    assert "Widget messages @help 2" in words(admin.pages().get("/admin/"))
    with org.scope():
        widget.agent.row.refresh_from_db()
        assert messages_this_month(widget.agent.row) == 2


def test_c7_messages_that_were_counted_by_handle_still_count(widget, org, admin):
    tallies.add(org.row.id, [(Tally.WIDGET, "support", 5)])
    widget.visitor().ask()

    assert "Widget messages @support 6" in words(admin.pages().get("/admin/"))
    with org.scope():
        assert messages_this_month(widget.agent.row) == 6
