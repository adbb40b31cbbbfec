from playwright.sync_api import expect

from tests.browser.conftest import say
from tests.own_models import KEY


def test_an_admin_sets_it_and_an_open_tab_is_told_first(admin, member, own, page_of):
    chat, page = page_of(member), page_of(admin)
    page.goto(f"{admin.server}/admin/model/")
    page.get_by_label("Address").fill(f"{own.url}/v1")
    page.get_by_label("Key", exact=True).fill(KEY)
    page.get_by_label("Default model").fill("ours")
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("Tool calling passed")).to_be_visible()
    page.get_by_role("button", name="Save and use it").click()
    expect(page.get_by_text("with your stored key")).to_be_visible()
    own.reset()

    say(chat, "What is tea?")
    expect(chat.get_by_role("region", name="Change of model")).to_contain_text(own.host)
    expect(chat.get_by_label("Message", exact=True)).to_have_value("What is tea?")
    assert not own.requests

    chat.get_by_role("button", name="I understand").click()
    expect(chat.get_by_role("region", name="Change of model")).to_be_hidden()
    chat.keyboard.press("Enter")
    expect(chat.locator(".reply")).to_contain_text("Tea is a drink")
    assert own.requests
