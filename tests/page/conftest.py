import pytest
from playwright.sync_api import expect, sync_playwright
from support.servers import GatedModel, scripted_server
from support.serving import FIFO, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tool):
    flags = ["--use-fake-device-for-media-stream", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium", "google-chrome"), args=flags)


@pytest.fixture
def tabs(browser):
    """Opens tabs of one browser. None may throw, break its policy, or load anything from elsewhere."""
    faults = []

    def open_tab(client, address="", size=(1280, 900)):
        page, own = context.new_page(), (str(client.base_url), "blob:", "data:")
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(f"{client.base_url}".rstrip("/") + f"/{address}")
        return page

    with browser.new_context(locale="en-GB", timezone_id="Asia/Kolkata") as context:
        open_tab.context = context
        yield open_tab
    assert not faults


@pytest.fixture(scope="module")
def shared_server():
    model = GatedModel()
    with scripted_server(model) as (url, model.requests), serving(*FIFO, "--base-url", url) as client:
        client.model, client.model_url = model, url
        yield client


@pytest.fixture
def server(shared_server):
    """With no streams, and a scripted `model`."""
    yield shared_server
    shared_server.model.reset()
    shared_server.model.requests.clear()
    for stream in shared_server.get("/streams").json():
        shared_server.delete(f"/streams/{stream['name']}")
