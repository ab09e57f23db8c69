import os
import signal

from playwright.sync_api import expect
from support.browsing import ask, press, second_in
from support.cards import INPUTS, cards, write_video
from support.servers import free_port
from support.serving import FIFO, push, serving

from svmem import Memory

_DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_on_a_slow_link_a_stream_never_shows_another_s_picture(server, tabs):
    push(server, "a-live", 1)
    push(server, "ended", 200)
    page, held = tabs(server), []
    assert second_in(page.locator(".newest")) == 1
    page.route("**/newest.jpg*", lambda route: held.append(route))
    with page.expect_request("**/a-live/newest.jpg*"):
        push(server, "a-live", 2)
    with page.expect_request("**/ended/newest.jpg*"):
        page.get_by_role("link", name="ended").click()
    expect(page.locator(".frames time")).to_have_text(["03:20"])
    assert page.locator(".newest").is_hidden() and len(held) == 2
    for route in reversed(held):
        route.continue_()
        page.wait_for_timeout(300)
        assert second_in(page.locator(".newest")) == 200


def test_a_restart_with_another_video_of_that_name_shows_only_that(server, tabs, tmp_path):
    options, port = (*FIFO, "--base-url", server.model_url), free_port()
    with serving(f"door={write_video(tmp_path / 'one.mp4', cards(3))}", *options, port=port) as first:
        page = tabs(first)
        expect(page.locator(".state")).to_have_text("ended")
        expect(ask(page, "What happened?").locator("img")).to_have_count(3)
        earlier = first.get("/streams/door").json()["id"]
    with serving(f"door={write_video(tmp_path / 'two.mp4', cards(3, first=100))}", *options, port=port) as second:
        expect(page.locator(".facts")).to_contain_text("two.mp4 \u00b7 3 frames seen")
        expect(page.locator(".frames time")).to_have_count(3)
        expect(page.locator(".now")).to_have_text("00:02")
        assert [second_in(image) for image in page.locator(".frames img, .newest").all()] == [102, 100, 101, 102]
        assert not page.locator("article").count()
        assert second.delete(f"/streams/door?id={earlier}").status_code == 404

        with page.expect_event("dialog") as asking:
            page.on("dialog", lambda dialog: dialog.accept())
            press(page, "Delete stream")
        assert "two.mp4, is configured, so the stream will return" in asking.value.message
        expect(page.get_by_role("heading", name="No streams yet")).to_be_visible()


def test_offline_or_with_a_frozen_server_the_state_is_the_true_one(server, tabs):
    push(server, "door", 0)
    page = tabs(server)
    expect(page.locator(".state")).to_have_text("watching")
    tabs.context.set_offline(True)
    expect(page.locator("[data-state]")).to_have_text(["unreachable"] * 2)
    exchange = ask(page, "What happened?")
    expect(exchange.locator(".progress")).to_have_text("Failed: The server cannot be reached.")
    tabs.context.set_offline(False)
    expect(page.locator(".outage")).to_be_hidden()
    expect(ask(page, "Summarise it.").locator(".answer")).to_have_text("A red van.")
    expect(page.locator(".asked")).to_have_text(["What happened?", "Summarise it."])
    press(exchange, "Retry")
    expect(exchange.locator(".answer")).to_have_text("A red van.")

    os.kill(server.pid, signal.SIGSTOP)
    try:
        expect(page.locator(".state")).to_have_text("unreachable")
        expect(page.locator(".outage")).to_contain_text("The server cannot be reached.")
    finally:
        os.kill(server.pid, signal.SIGCONT)
    push(server, "door", 1)
    expect(page.locator(".state")).to_have_text("watching")


def test_a_truncated_file_shows_its_warning_and_so_does_a_saved_memory_of_another_video(tabs, tmp_path):
    Memory(3, "fifo", archive=0).watch(write_video(tmp_path / "earlier.mp4", cards(2))).save(tmp_path / "door")
    whole = INPUTS / "plain_2997.mp4"
    with serving(INPUTS / "download_cut_short.mp4", whole, f"door={whole}", *FIFO, "-o", tmp_path) as client:
        page = tabs(client)
        expect(page.locator(".tab small")).to_have_text(["ended with a warning", "ended", "ended with a warning"])
        expect(page.locator(".problems")).to_contain_text("ends early, after 00:12")
        page.get_by_role("link", name="door").click()
        expect(page.locator(".problems")).to_contain_text("holds 2 recordings")


def test_the_address_names_the_stream_and_one_that_is_gone_is_not_replaced(server, tabs):
    for name in ("door", "question"):
        push(server, name, 0)
    page = tabs(server, "#question")
    expect(page.locator(".stream-name")).to_have_text("question")
    page.evaluate("location.hash = 'door'")
    expect(page.locator(".stream-name")).to_have_text("door")
    page.go_back()
    expect(page.locator("[aria-current]")).to_contain_text("question")
    server.delete("/streams/question")
    expect(page.get_by_role("heading", name="There is no stream named question")).to_be_visible()
    expect(page.locator(".question")).to_be_hidden()


def test_a_newcomer_drops_a_video_and_asks_about_it(server, tabs, tmp_path):
    page = tabs(server)
    expect(page.locator(".drop-zone")).to_contain_text("Up to 4 GB")
    page.evaluate(_DROP, ["notes.txt", list(b"Milk, eggs")])
    expect(page.locator(".notice")).to_contain_text("notes.txt is incomplete or not a readable video")
    with (huge := tmp_path / "huge.mp4").open("wb") as file:
        file.truncate((4 << 30) + 1)
    page.set_input_files(".file", huge)
    expect(page.locator(".notice")).to_contain_text("huge.mp4 is over the limit of 4 GB")

    page.evaluate(_DROP, ["My talk (1).mp4", list(write_video(tmp_path / "talk.mp4", cards(3, first=9)).read_bytes())])
    expect(page.locator("[aria-current]")).to_have_text("My-talk-1 ended")
    expect(page.locator(".notice")).to_be_hidden()
    assert second_in(ask(page, "What happened?").locator("img").last) == 11
