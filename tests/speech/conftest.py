import pytest


@pytest.fixture(autouse=True, scope="module")
def needs_ffmpeg(tool):
    tool("ffmpeg")
