"""A second model server, which an organization's admin makes its own."""

import pytest

from conversations.engine.runner import runner
from tests.fakes.model import FakeModel
from tests.forms import Tab, browser_of
from tests.people import eventually

KEY = "sk-our-own-key"


@pytest.fixture(scope="session")
def second_model():
    return FakeModel().start()


@pytest.fixture
def own(second_model, model, settings):
    second_model.reset()
    second_model.host = second_model.url.removeprefix("http://")
    settings.OUTBOUND_PRIVATE_HOSTS = [second_model.host]
    yield second_model
    eventually(lambda: not runner._checks)


def model_form(admin):
    return Tab(browser_of(admin), "/admin/model/").form("url")


def typed(own, **changes):
    return {"url": f"{own.url}/v1", "key": KEY, "default_model": "ours", "other_models": "big"} | changes


def use(admin, own, **changes):
    response = model_form(admin).send(**typed(own, **changes))
    assert "HX-Redirect" in response.headers, response.text


def stop_using(admin):
    assert Tab(browser_of(admin), "/admin/model/").form("do").send(do="remove").status_code == 302


def confirm(person):
    notice = person.ok("GET", "model-notice/")["notice"]
    assert person.ok("POST", "model-notice/", changed_at=notice["changed_at"]) == {"notice": None}
