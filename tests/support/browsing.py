"""Using the page as a person does."""

import base64
import io

from PIL import Image
from playwright.sync_api import expect

from support.cards import read_second

MARKUP = "<img src=x onerror=alert(1)>" + "w" * 90
TOKEN = {"SVMEM_TOKEN": "open-sesame"}
BEARER = {"Authorization": "Bearer open-sesame"}

_PIXELS = """async (image) => {
  await image.decode();
  const size = { width: image.naturalWidth, height: image.naturalHeight };
  const canvas = Object.assign(document.createElement("canvas"), size);
  canvas.getContext("2d").drawImage(image, 0, 0);
  return canvas.toDataURL().split(",")[1];
}"""


def picture_in(image):
    expect(image).to_be_visible()
    expect(image).not_to_have_js_property("naturalWidth", 0)
    return Image.open(io.BytesIO(base64.b64decode(image.evaluate(_PIXELS)))).convert("RGB")


def second_in(image):
    return read_second(picture_in(image))


def ask(page, question):
    """Returns its place in the conversation."""
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")
    return page.locator("article", has_text=question)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, token=TOKEN["SVMEM_TOKEN"]):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def drag_along_timeline(page, start, end):
    page.locator(".timeline").scroll_into_view_if_needed()
    box = page.locator(".timeline").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 20, steps=3)
    page.mouse.up()
