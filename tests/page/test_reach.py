"""By keyboard, on a phone, and with a screen reader."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.browsing import ask, drag_along_timeline, picture_in, press, second_in
from support.serving import push

_SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("time, .ticks span")]
  .map((node) => parseFloat(getComputedStyle(node).fontSize)))"""


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def test_every_frame_opens_by_keyboard_and_the_focus_is_never_dropped(server, tabs):
    push(server, "door", 0)
    for second in (1, 2, 3):
        push(server, "yard", second)
    page = tabs(server)
    expect(page.locator(".tab")).to_have_count(2)
    tab_to(page, "[href='#yard']")
    page.keyboard.press("Enter")
    expect(page.locator(".frames time")).to_have_count(3)
    expect(page.locator(".now")).to_have_text("00:03")
    expect(page.get_by_role("link", name="yard")).to_be_focused()

    for selector, second in ((".screen", 3), (".tile", 1), (".tile", 2)):
        tab_to(page, selector)
        page.keyboard.press("Enter")
        assert second_in(page.locator(".full")) == second
        page.keyboard.press("Escape")
        expect(page.locator(".viewer")).to_be_hidden()
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowRight")
    assert second_in(page.locator(".full")) == 3
    page.keyboard.press("Escape")
    for second in (4, 5):
        push(server, "yard", second)
    expect(page.locator(".frames time")).to_have_text(["00:03", "00:04", "00:05"])
    expect(page.locator(".tile:focus")).to_have_count(1)
    page.keyboard.press("Enter")
    for second in (6, 7, 8):
        push(server, "yard", second)
    expect(page.locator(".frames time").first).to_have_text("00:06")
    page.keyboard.press("Escape")
    expect(page.locator("main:focus")).to_have_count(1)


@pytest.mark.parametrize("size", [(740, 360), (360, 740)])
def test_on_a_phone_with_seven_streams_the_picture_fits_and_is_named(server, tabs, size):
    for number in range(7):
        push(server, f"camera-in-room-{number}", 0, size=(360, 640))
    page = tabs(server, "#camera-in-room-6", size)
    picture_in(page.locator(".newest"))
    for part in (".newest", ".stream-name", "[aria-current]"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".stream-name")).to_have_text("camera-in-room-6")
    assert page.locator(".stream-name").evaluate("(name) => name.scrollWidth <= name.clientWidth")

    upright = ask(page, "What happened?").locator("img")
    upright.scroll_into_view_if_needed()
    picture_in(upright)
    box = upright.bounding_box()
    assert box["width"] >= 90 and box["height"] / box["width"] == pytest.approx(16 / 9, abs=0.05)
    assert page.evaluate(_SMALLEST_TEXT) >= 13 and page.evaluate("document.documentElement.scrollWidth") <= size[0]
    upright.click()
    for part in (".full", ".save", ".close"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_an_accessibility_check_finds_nothing(server, tabs):
    def check():
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()

    page = tabs(server)
    expect(page.locator(".empty")).to_be_visible()
    check()
    for second in (0, 50):
        push(server, "door", second)
    expect(ask(page, "What happened?").locator("img")).to_have_count(2)
    server.model.status = 403
    expect(ask(page, "Summarise it.").locator(".progress")).to_contain_text("Failed")
    tabs.context.grant_permissions(["camera"])
    press(page, "Use my camera")
    expect(page.locator(".tab")).to_have_count(2)
    expect(page.locator(".stream-name")).to_contain_text("camera-")
    page.get_by_role("link", name="door").click()
    expect(page.locator("article")).to_have_count(2)
    drag_along_timeline(page, 0.2, 0.8)
    check()
    page.locator(".frames button").first.click()
    picture_in(page.locator(".full"))
    check()
    page.route("**/streams", lambda route: route.fulfill(status=401))
    expect(page.get_by_label("Token")).to_be_visible()
    check()
