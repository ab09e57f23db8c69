"""Nothing stands in here: Firefox, nginx with TLS as the manual sets it up, an RTSP server, and the models."""

import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from support.browsing import TOKEN
from support.cameras import RtspCamera, wait_until
from support.cards import write_video
from support.certificates import Certificate
from support.models import SMALL_MODEL
from support.servers import free_port, wait_for_port
from support.serving import serving

from svmem.lab.sample_video import gate_sign

pytestmark = pytest.mark.plain
MANUAL = Path(__file__).parents[2] / "docs/server.md"


@contextmanager
def behind_nginx(nginx, folder, upstream):
    port, certificate = free_port(), Certificate(folder / "proxy.pem", "localhost").private
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    folders = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {folders} server {{"
        f"listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {certificate};"
        f"{location.replace('http://127.0.0.1:8000', upstream)} }} }}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "errors.log"]) as process:
        try:
            wait_for_port(port, process)
            yield f"https://localhost:{port}"
        finally:
            process.kill()


@pytest.fixture
def firefox(tool):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.accept_insecure_certs = tool("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    options.set_preference("media.navigator.streams.fake", True)
    options.set_preference("media.navigator.permission.disabled", True)
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(tool("geckodriver"))) as driver:
        driver.implicitly_wait(30)
        yield driver


def test_firefox_behind_a_proxy_with_a_camera_and_the_real_models(firefox, tool, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def see(selector, text, seconds=60):
        read = "return [...document.querySelectorAll(arguments[0])].map((node) => node.innerText).join()"
        wait_until(lambda: text in firefox.execute_script(read, selector), seconds)

    signs = [gate_sign(gate, (640, 360), city) for gate, city in (("17", "Lima"), ("64", "Oslo")) for _ in range(3)]
    video = write_video(tmp_path / "gates.mp4", signs, fps=1)
    with video.open("ab") as file:  # over nginx's own limit, and over that of other requests
        file.write((11 << 20).to_bytes(4) + b"free" + bytes((11 << 20) - 8))
    (camera := RtspCamera(tool("mediamtx"), tmp_path, open_to_all=True)).start()
    source = f"door=rtsp://127.0.0.1:{camera.port}/cam"
    with ExitStack() as proxying:
        proxying.callback(camera.stop)
        with serving(source, "--model", SMALL_MODEL, env=TOKEN, archive=True) as client:
            firefox.get(proxying.enter_context(behind_nginx(tool("nginx"), tmp_path, str(client.base_url))))
            wait_until(find(".token").is_displayed)
            find(".token").send_keys(TOKEN["SVMEM_TOKEN"], Keys.ENTER)
            see(".state", "watching")
            wait_until(lambda: find(".newest").get_property("naturalWidth") == 320)
            assert [cookie["secure"] for cookie in firefox.get_cookies()] == [True]
            camera.stop()
            see(".state", "reconnecting")

            find(".file").send_keys(str(video))
            see("[aria-current]", "gates ended")
            find(".question").send_keys("Which gate was the flight to Oslo leaving from?", Keys.ENTER)
            see("article .progress", "From", 300)
            firefox.refresh()
            see(".answer", "64")
            find(".search-text").send_keys("Lima", Keys.ENTER)
            see(".hits .tile:first-child", "GATE 17")
            find(".hits .tile").click()
            wait_until(lambda: find(".full").get_property("naturalWidth") == 640)
            find(".close").click()

            find(".use-camera").click()
            see(".stream-name", "camera-")
            see(".state", "watching")
            find(".stop-camera").click()
            wait_until(lambda: not find(".camera-banner").is_displayed())
        see(".outage", "The server cannot be reached.")
