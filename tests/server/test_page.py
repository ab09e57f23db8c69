import pytest
from playwright.sync_api import expect, sync_playwright
from support.servers import completion, scripted_server
from support.serving import push, serving
from support.speech import beeping_video, srt

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tool):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium", "google-chrome"), args=flags)


def test_watching_and_asking_on_a_phone(browser):
    markup = "<img src=x onerror=alert(1)>" + "w" * 90
    with (
        scripted_server(lambda body: completion(markup, finish="length")) as (url, _),
        serving("--selector", "fifo", "-k", 3, "--base-url", url) as client,
        browser.new_page(viewport={"width": 360, "height": 740}) as page,
    ):
        loaded = []
        page.on("request", lambda request: loaded.append(request.url))
        push(client, "door", 0)
        page.goto(str(client.base_url))
        expect(page.locator("#frames figcaption")).to_have_text(["00:00"])
        for second in (5, 61, 70):
            push(client, "door", second)
        expect(page.locator("#frames figcaption")).to_have_text(["00:05", "01:01", "01:10"])
        expect(page.locator("#timeline i")).to_have_count(3)
        expect(page.locator("#live")).to_have_js_property("naturalWidth", 320)

        page.fill("#question", markup)
        page.press("#question", "Enter")
        expect(page.locator("article .asked, article .answer")).to_have_text([markup, markup])
        expect(page.locator("article .cut")).to_contain_text("cut off")
        expect(page.locator("article img")).to_have_count(3)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert all(url.startswith((str(client.base_url), "data:")) for url in loaded)

        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#delete")
        expect(page.locator("#empty")).to_be_visible()


def test_the_token_is_asked_for_once_and_the_camera_pushes(browser):
    with serving("--selector", "fifo", env={"SVMEM_TOKEN": "open-sesame"}) as client, browser.new_page() as page:
        page.goto(str(client.base_url))
        for token, outcome in (("wrong", "#refused"), ("open-sesame", "#empty")):
            page.fill("#token", token)
            page.press("#token", "Enter")
            expect(page.locator(outcome)).to_be_visible()
        page.reload()
        page.click("#camera")
        expect(page.locator("#frames figure").nth(1)).to_be_visible()
        expect(page.locator("#state")).to_have_text("watching")
        assert "open-sesame" not in str(page.context.storage_state())


def test_what_was_said_stays_text(browser, tool, tmp_path):
    tool("ffmpeg")
    markup = "<img src=x onerror=alert(1)>" + "w" * 90
    beeping_video(tmp_path / "talk.mp4", 4).with_suffix(".srt").write_text(srt([(1, 2, markup)]))
    with (
        scripted_server(lambda body: completion("Markup.")) as (url, _),
        serving(tmp_path / "talk.mp4", "--selector", "fifo", "--base-url", url) as client,
        browser.new_page(viewport={"width": 360, "height": 740}) as page,
    ):
        page.goto(str(client.base_url))
        expect(page.locator("#facts")).to_contain_text("1 passage heard")
        page.fill("#question", "What was said?")
        page.press("#question", "Enter")
        page.click("article summary")
        expect(page.locator("article blockquote")).to_have_text([f"00:01 {markup}"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
