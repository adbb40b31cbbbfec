import socket
from datetime import UTC, datetime

import pytest
import time_machine

from billing import allowance
from billing.models import Month, Subscription
from billing.tallies import this_month
from billing.tasks import close_months, warn_admins
from tests.admin_pages import words


@pytest.fixture
def mails(admin, mailoutbox):
    """Those to this test's admin: the tasks go through every organization."""
    return lambda: [mail for mail in mailoutbox if admin.email in mail.to]


def spend(org, searches):
    with org.scope():
        for _ in range(searches):
            allowance.reserve(Subscription.current(), member_id=None, agent="researcher")


def spend_in(org, month, searches):
    with time_machine.travel(datetime(2020, month, 15, tzinfo=UTC)):
        spend(org, searches)


def warnings(mails):
    warn_admins()
    return [int(mail.subject.split(": ")[1].split("%")[0]) for mail in mails()]


def test_admins_get_one_mail_at_80_and_one_at_100_per_cent(org, admin, member, mails):
    second = org.add("admin")
    org.set_plan(allowance=10)
    for searches, expected in [(7, []), (1, [80]), (1, [80]), (1, [80, 100]), (0, [80, 100])]:
        spend(org, searches)
        assert warnings(mails) == expected
    assert set(mails()[0].to) == {admin.email, second.email}
    assert "8 of this month's 10" in mails()[0].body


def test_an_allowance_lowered_below_the_use_is_a_warning(org, mails):
    spend(org, 5)
    org.set_plan(allowance=5)
    assert warnings(mails) == [100]


def test_a_raised_allowance_has_its_own_warnings(org, mails):
    org.set_plan(allowance=2)
    spend(org, 2)
    assert warnings(mails) == [100]
    org.set_plan(allowance=5)
    spend(org, 2)
    assert warnings(mails) == [100, 80]


def test_the_reset_closes_opens_and_mails_once_however_late_or_often(org, admin, mails):
    spend_in(org, 1, 3)
    spend_in(org, 2, 1)
    close_months()
    close_months()
    assert len(mails()) == 2
    [january] = [mail.body for mail in mails() if "January 2020" in mail.subject]
    assert "3 of its 5,000" in january
    assert "@researcher: 3" in january
    with org.scope():
        assert list(Month.objects.filter(closed=False).values_list("start", "used")) == [(this_month(), 0)]
    assert "February 2020 1 5,000 January 2020 3 5,000" in words(admin.pages().get("/admin/allowance/"))


def test_a_late_reset_keeps_the_new_months_searches(org):
    spend_in(org, 1, 3)
    spend(org, 2)
    close_months()
    assert org.used == 2


def test_a_summary_that_could_not_be_sent_is_sent_later(org, mails, settings):
    spend_in(org, 1, 1)
    working = settings.EMAIL_BACKEND
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = deaf.getsockname()
        close_months()
    settings.EMAIL_BACKEND = working
    close_months()
    assert len(mails()) == 1
