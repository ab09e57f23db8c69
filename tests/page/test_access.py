import time

import pytest
from playwright.sync_api import expect
from support.browsing import BEARER, TOKEN, ask, press, sign_in
from support.servers import scripted_server
from support.serving import FIFO, push, serving


@pytest.fixture(scope="module")
def guarded():
    with scripted_server(lambda _: (403, {})) as (url, _), serving(*FIFO, "--base-url", url, env=TOKEN) as client:
        push(client, "door", 0, headers=BEARER)
        yield client


def test_two_servers_on_one_host_are_signed_in_and_out_apart(guarded, tabs):
    with serving(*FIFO, env={"SVMEM_TOKEN": "another"}) as other:
        first, second = tabs(guarded), tabs(other)
        for wrong in ("another", "\u043f\u0430\u0440\u043e\u043b\u044c"):
            sign_in(first, wrong)
            expect(first.locator(".refusal")).to_have_text("That is not the token.")
        sign_in(first)
        expect(first.locator(".frames img")).to_be_visible()
        sign_in(second, "another")
        expect(second.locator(".empty")).to_be_visible()
        first.reload()
        expect(first.locator(".frames img")).to_be_visible()
        cookies = tabs.context.cookies()
        assert len(cookies) == 2 and all(one["expires"] < time.time() + 31 * 86400 for one in cookies)
        assert "open-sesame" not in str(tabs.context.storage_state())

        expect(ask(first, "What happened?").locator(".progress")).to_contain_text("Failed")
        held = f"/streams/door/conversations/{first.evaluate('localStorage.conversation')}"
        assert guarded.get(held, headers=BEARER).json()["exchanges"]
        press(first, "Sign out")
        expect(first.get_by_label("Token")).to_be_focused()
        expect(first.locator(".frames img, .tab")).to_have_count(0)
        assert not guarded.get(held, headers=BEARER).json()["exchanges"]
        assert first.request.get(f"{guarded.base_url}/streams").status == 401
        assert second.request.get(f"{other.base_url}/streams").status == 200


def test_the_right_token_is_not_called_wrong_while_the_server_is_down(tabs):
    with serving(*FIFO, env=TOKEN) as client:
        page = tabs(client)
        expect(page.get_by_label("Token")).to_be_visible()
    sign_in(page)
    expect(page.locator(".refusal")).to_have_text("The server cannot be reached.")


def test_the_api_page_takes_the_token_and_tries_a_request(guarded, tabs):
    page = tabs(guarded, "docs")
    page.click("[data-path='/streams/{name}/ask']")
    expect(page.locator(".opblock.is-open")).to_contain_text("What is on the sign?")
    expect(page.locator(".opblock.is-open")).to_contain_text("there is no stream named door")
    page.click("[data-path='/streams/{name}/ask']")

    page.click(".btn.authorize")
    page.fill(".modal-ux input", TOKEN["SVMEM_TOKEN"])
    page.click(".modal-ux .authorize")
    page.click(".modal-ux .btn-done")
    page.click("[data-path='/streams']")
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"name": "door"')
