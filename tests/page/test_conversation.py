import json

from PIL import Image
from playwright.sync_api import expect
from support.browsing import MARKUP, ask, drag_along_timeline, picture_in, press, second_in
from support.cards import cards, read_second, write_video
from support.serving import FIFO, push, serving
from support.speech import srt

from svmem.limits import MAX_ANSWER_TOKENS


def test_a_frame_under_an_answer_opens_whole_also_once_the_memory_has_replaced_it(server, tabs):
    for second in (5, 61, 70):
        push(server, "door", second, size=(1280, 720))
    page = tabs(server)
    exchange = ask(page, "What happened?")
    expect(exchange.locator("time")).to_have_text(["00:05", "01:01", "01:10"])
    for second in (80, 81, 82):
        push(server, "door", second)
    expect(page.locator(".frames time")).to_have_text(["01:20", "01:21", "01:22"])

    exchange.get_by_role("button", name="01:01").click()
    expect(page.locator(".viewer-title")).to_have_text("door, 01:01")
    assert picture_in(page.locator(".full")).size == (1280, 720) and second_in(page.locator(".full")) == 61
    with page.expect_download() as saving:
        page.get_by_role("link", name="Save").click()
    saved = Image.open(saving.value.path())
    assert (saving.value.suggested_filename, saved.size, read_second(saved)) == ("door-01-01.jpg", (1280, 720), 61)
    for button, second in (("Next", 70), ("Next", 80), ("Previous", 70)):
        press(page, button)
        assert second_in(page.locator(".full")) == second


def test_it_streams_says_where_it_stands_and_survives_a_reload(server, tabs):
    push(server, "door", 0)
    server.model.gate.clear()
    page = tabs(server)
    first, second, third = (ask(page, question) for question in ("What came?", "Was it fast?", "Describe the sky."))
    for _ in range(2):
        expect(first.locator(".answer")).to_have_text("A red")
        expect(page.locator(".progress")).to_have_text(
            ["Working\u2026", "Queued behind 1 question", "Queued behind 2 questions"]
        )
        page.reload()
    press(second, "Cancel")
    expect(third.locator(".progress")).to_have_text("Queued behind 1 question")
    server.model.gate.set()
    expect(page.locator(".progress")).to_have_text(["From 1 frame", "Cancelled", "From 1 frame"])
    assert [len(body["messages"]) for _, body in server.model.requests] == [1, 3]  # with an answer that came later

    press(second, "Retry")
    expect(page.locator(".progress")).to_have_text(["From 1 frame"] * 3)
    assert [message["content"] for message in server.model.requests[-1][1]["messages"][:-1]] == [
        "What came?",
        "A red van.",
    ]
    assert "van" not in json.dumps(tabs.context.storage_state())
    press(page, "Clear")
    expect(page.locator("article")).to_have_count(0)


def test_answers_that_are_cut_not_found_or_failed_are_marked_and_all_stays_text(server, tabs):
    push(server, "door", 0)
    page, model = tabs(server, size=(360, 740)), server.model
    model.words, model.finish = [MARKUP], "length"
    cut = ask(page, f"Describe it. {MARKUP}")
    expect(cut.locator(".progress")).to_contain_text("Cut off")
    expect(cut.locator(".asked, .answer")).to_have_text([f"Describe it. {MARKUP}", MARKUP])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    model.words, model.finish = ["Not found: there is no cat."], "stop"
    press(cut, "Retry")
    expect(cut.locator(".progress")).to_contain_text(["Cut off", "Not found \u00b7 The closest frame"])
    assert MAX_ANSWER_TOKENS in model.requests[-1][1].values()
    model.status = 403
    expect(ask(page, "What happened?").locator(".progress")).to_contain_text("The model is ill.")


def test_five_pending_questions_and_seven_tabs_leave_every_page_live(server, tabs):
    push(server, "door", 0)
    push(server, "yard", 100)
    server.model.gate.clear()
    page, *others = (tabs(server) for _ in range(7))
    for number in range(5):
        ask(page, f"What happened, part {number}?")
    expect(page.locator(".progress").last).to_have_text("Queued behind 4 questions")
    push(server, "door", 7)
    for one in (page, others[-1]):
        expect(one.locator(".now")).to_have_text("00:07")

    page.get_by_role("link", name="yard").click()
    expect(page.locator(".stream-name")).to_have_text("yard")
    exchange = ask(page, "What is in the yard?")
    server.model.gate.set()
    assert second_in(exchange.locator("img")) == 100 and page.locator("article").count() == 1


def test_a_new_question_comes_into_view_wherever_the_answers_were_scrolled(server, tabs):
    push(server, "door", 0)
    server.model.words = ["A long answer.\n" * 30]
    page = tabs(server)
    for number in range(3):
        exchange = ask(page, f"What happened, part {number}?")
        expect(exchange.locator("img")).to_be_attached()
        expect(exchange.locator(".asked")).to_be_in_viewport(ratio=0.9)
        page.hover(".scroller")
        page.mouse.wheel(0, -5000)
        expect(page.locator(".scroller")).to_have_js_property("scrollTop", 0)


def test_a_question_that_is_being_typed_stays_with_its_stream(server, tabs, tmp_path):
    push(server, "door", 0)
    page = tabs(server)
    page.fill(".question", "Who came to the")
    page.set_input_files(".file", write_video(tmp_path / "talk.mp4", cards(1)))
    expect(page.get_by_role("link", name="talk")).to_contain_text("ended")
    expect(page.locator(".upload")).to_be_hidden()
    expect(page.locator(".stream-name")).to_have_text("door")
    for name, draft in (("talk", ""), ("door", "Who came to the")):
        page.get_by_role("link", name=name).click()
        expect(page.get_by_placeholder(f"Ask about {name}")).to_have_value(draft)


def test_a_picked_range_bounds_the_question(server, tabs):
    for second in (0, 50, 100):
        push(server, "door", second)
    page = tabs(server)
    expect(page.locator(".frames time")).to_have_count(3)
    drag_along_timeline(page, 0.705, 0.305)
    expect(page.locator(".range-words")).to_contain_text("00:30 to 01:11")
    exchange = ask(page, "What happened?")
    expect(exchange.locator(".evidence time")).to_have_text(["00:50"])
    expect(exchange.locator(".bounds")).to_have_text("00:30 to 01:11")
    press(page, "Use all of it")
    expect(ask(page, "Summarise it.").locator(".evidence time")).to_have_count(3)


def test_what_was_said_is_shown_with_an_answer_and_with_a_frame_as_text(server, tabs, tmp_path):
    write_video(tmp_path / "talk.mp4", cards(42, fps=1), fps=1)
    (tmp_path / "talk.srt").write_text(srt([(1, 3, MARKUP), (40, 41, "Much later.")]))
    with serving(tmp_path / "talk.mp4", *FIFO, "--base-url", server.model_url) as client:
        page = tabs(client, size=(360, 740))
        expect(page.locator(".facts")).to_contain_text("42 frames seen \u00b7 2 passages heard")
        exchange = ask(page, "What was said?")
        exchange.locator("summary").click()
        expect(exchange.locator(".passages blockquote").first).to_have_text(f"00:01 {MARKUP}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator(".frames").get_by_role("button", name="00:40").click()
        expect(page.locator(".said blockquote")).to_have_text(["00:40 Much later."])
        expect(page.locator(".said .current")).to_have_count(1)
