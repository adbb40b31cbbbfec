import pytest
from playwright.sync_api import expect

from tests.browser import test_widget
from tests.browser.conftest import PHONE

widget = test_widget.widget
LANDSCAPE = {"width": 740, "height": 360}
PAGES = {
    "viewport tag": '<!doctype html><meta name="viewport" content="width=device-width, initial-scale=1">',
    "no tag": "<!doctype html>",
    "no tag, wide": '<!doctype html><body style="width: 1400px">',
    "no doctype": "",
}
ON_SCREEN = """element => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height].map((length) => length * visualViewport.scale);
}"""


@pytest.fixture(params=PAGES.values(), ids=PAGES.keys())
def shop(request, widget, site, new_page):
    def open_shop(viewport):
        script = f'<script src="{widget.url}loader.js" async></script>'
        site.serve("/long", f"{request.param}<title>Shop</title>{'<p>Tea for sale</p>' * 200}{script}")
        page = new_page(viewport=viewport, is_mobile=True, has_touch=True)
        page.goto(f"{widget.origin}/long")
        return page

    return open_shop


def assert_fills_the_screen(page, screen):
    page.frames[1].wait_for_function(f"() => Math.abs(innerWidth - {screen['width']}) <= 1")
    assert page.locator("iframe").evaluate(ON_SCREEN) == pytest.approx([0, 0, *screen.values()], abs=2)


def tap_in_frame(page, button):
    """Playwright's own tap misses in a frame that is scaled. This one fills the screen."""
    x, y, width, height = button.evaluate(ON_SCREEN)
    scale = page.evaluate("visualViewport.scale")
    page.touchscreen.tap((x + width / 2) / scale, (y + height / 2) / scale)


@pytest.mark.parametrize(
    ("screen", "turned"), [(PHONE, LANDSCAPE), (LANDSCAPE, PHONE)], ids=["upright", "sideways"]
)
def test_widget_has_its_usual_size_and_fills_the_screen_either_way_up(shop, screen, turned):
    page = shop(screen)
    corner = [screen["width"] - 76, screen["height"] - 76]
    assert page.get_by_role("button").evaluate(ON_SCREEN) == pytest.approx([*corner, 56, 56], abs=2)

    page.get_by_role("button").tap()
    expect(page.locator("iframe")).to_be_visible()
    chat = page.frame_locator("iframe")
    chat.locator("textarea").fill("What is tea?")
    assert_fills_the_screen(page, screen)
    tap_in_frame(page, chat.get_by_role("button", name="Send"))  # On a touch screen, Enter adds a line.

    expect(chat.locator(".prose")).to_have_text("Tea is a drink.")
    assert_fills_the_screen(page, screen)
    assert chat.locator("main").evaluate("e => e.clientHeight / innerHeight") > 0.6
    page.set_viewport_size(turned)
    assert_fills_the_screen(page, turned)
