import pytest
from playwright.sync_api import expect
from support.browsing import press
from support.cameras import wait_until
from support.serving import FIFO, serving

_SPY = """{
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.tracks = [];
  window.allowed = Promise.resolve();
  navigator.mediaDevices.getUserMedia = async (wanted) => {
    const media = await open(wanted);
    tracks.push(...media.getTracks());
    await allowed;
    return media;
  };
}"""


@pytest.fixture(autouse=True)
def with_a_camera(tabs):
    tabs.context.grant_permissions(["camera"])
    tabs.context.add_init_script(_SPY)


def tracks(page):
    return page.evaluate("tracks.map((track) => track.readyState)")


def expect_off(page):
    expect(page.locator(".camera-banner")).to_be_hidden()
    wait_until(lambda: set(tracks(page)) == {"ended"}, 10)
    assert "Camera" not in page.title()


def test_a_double_tap_starts_one_camera_and_stop_ends_it(server, tabs):
    page = tabs(server)
    page.get_by_role("button", name="Use my camera").dblclick()
    expect(page.locator(".state")).to_have_text("watching")
    assert tracks(page) == ["live"] and "Camera on" in page.title()
    page.locator(".frames button").first.click()
    expect(page.get_by_text("This device's camera is on")).to_be_in_viewport()
    press(page, "Stop my camera")
    expect_off(page)


def test_a_stop_while_the_browser_asks_leaves_it_off(server, tabs):
    page = tabs(server)
    page.evaluate("void (allowed = new Promise((resolve) => (window.allow = resolve)))")
    press(page, "Use my camera")
    wait_until(lambda: tracks(page))
    press(page, "Stop my camera")
    page.evaluate("allow()")
    expect_off(page)
    assert server.get("/streams").json() == []


def test_a_second_tab_is_refused_knows_of_the_camera_and_can_stop_it(server, tabs):
    first, second = tabs(server), tabs(server)
    press(first, "Use my camera")
    expect(second.locator(".camera-words")).to_contain_text("on, in another tab")
    press(second, "Use my camera")
    expect(second.locator(".notice")).to_contain_text("already on in another tab")
    wait_until(lambda: tracks(first))
    assert tracks(second) == []
    press(second, "Stop my camera")
    expect_off(first)
    expect(second.locator(".camera-banner")).to_be_hidden()


def test_without_its_permission_it_stops_and_says_what_to_do(server, tabs):
    page = tabs(server)
    press(page, "Use my camera")
    expect(page.locator(".state")).to_have_text("watching")
    tabs.context.clear_permissions()
    tabs.context.grant_permissions([])
    expect(page.locator(".notice")).to_contain_text("permission withdrawn. Allow the camera for this site")
    expect_off(page)
    press(page, "Use my camera")
    expect(page.locator(".notice")).to_contain_text("did not let this page have the camera. Allow the camera")


def test_it_does_not_bring_back_a_stream_that_was_deleted_elsewhere(server, tabs):
    page = tabs(server)
    press(page, "Use my camera")
    expect(page.locator(".frames time").nth(1)).to_be_visible()
    tabs.context.set_offline(True)
    expect(page.locator(".camera-words")).to_contain_text("its frames do not arrive")
    server.delete(f"/streams/{page.inner_text('.stream-name')}")
    tabs.context.set_offline(False)
    expect(page.locator(".notice")).to_contain_text("was deleted")
    expect_off(page)
    assert server.get("/streams").json() == []


def test_it_films_on_through_a_restart(tabs):
    with serving(*FIFO) as client:
        press(page := tabs(client), "Use my camera")
        expect(page.locator(".frames time").nth(1)).to_be_visible()
    with serving(*FIFO, port=client.base_url.port) as client:
        wait_until(lambda: client.get("/streams").json())
