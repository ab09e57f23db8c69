"""`svmem mcp`, with the SDK's own client and the real models."""

import asyncio
import base64
import io
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image, ImageDraw
from support.cards import write_video
from support.scenes import porch, visits_to_the_porch

from svmem import Memory, Recorder
from svmem.common.drawing import font

pytestmark = pytest.mark.long
TITLES = ["Welcome to biology", "The homework is due on Friday", "How cells divide"]


def slide(number):
    picture = Image.new("RGB", (640, 360), ["white", "lightyellow", "lightblue"][number])
    for line in range(4):
        ImageDraw.Draw(picture).text((30 + 20 * number, 30 + 80 * line), TITLES[number], "black", font(32))
    return picture


def session(folder, use, *options):
    async def run():
        arguments = ["-m", "svmem", "mcp", *map(str, (folder, *options))]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text if fails else list(map(opened, result.content))

            await use(call, [tool.name for tool in (await client.list_tools()).tools])

    asyncio.run(run())


def opened(content):
    return (
        json.loads(content.text) if content.type == "text" else Image.open(io.BytesIO(base64.b64decode(content.data)))
    )


def is_slide(picture, number):
    return max(abs(a - b) for a, b in zip(picture.getpixel((5, 5)), slide(number).getpixel((5, 5)), strict=True)) < 9


def test_an_assistant_has_a_lecture_watched_finds_a_slide_and_gets_its_picture(tmp_path):
    (videos := tmp_path / "videos").mkdir()
    write_video(videos / "talk.mp4", [slide(second // 6) for second in range(18)], fps=1, options={"bf": "0"})
    (videos / "talk.srt").write_text("1\n00:00:13,000 --> 00:00:15,000\nMitosis has four phases.\n")
    outside = write_video(tmp_path / "private.ts", [slide(0)] * 2)
    (videos / "link.ts").symlink_to(outside)
    (videos / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{outside}\n#EXT-X-ENDLIST\n")

    async def use(call, _):
        for path in (str(outside), "../private.ts", "link.ts", "absent.mp4", "."):
            assert "is not a file under" in await call("watch", fails=True, path=path)
        assert "playlist" in await call("watch", fails=True, path="list.m3u8")
        while (await call("watch", path="talk.mp4"))[0]["state"] == "watching":
            pass
        hit, picture = await call("search", memory="talk.mp4", text="the deadline for the assignment", limit=1)
        assert (hit["at"], is_slide(picture, 1)) == ("00:06", True) and "Friday" in hit["text"]
        assert is_slide((await call("moment", memory="talk.mp4", time="0:14"))[1], 2)
        assert [row["time"] for row in (await call("overview", memory="talk.mp4", since=7))[::2]] == [6, 12]
        assert (await call("transcript", memory="talk.mp4"))[0]["passages"][0]["said"] == "Mitosis has four phases."

    session(tmp_path / "memories", use, "--videos", videos)


def test_it_reads_beside_a_writer_and_only_what_is_in_its_folder(tmp_path):
    memory, pictures = Memory(2, "fifo"), visits_to_the_porch("cat")
    memory.add(porch(), 0)
    memory.save(tmp_path / "elsewhere")

    async def use(call, tools):
        assert "watch" not in tools and (await call("list_memories"))[0]["memories"][0]["name"] == "door"
        assert (await call("events", memory="door"))[0]["count"] == 0
        for second, picture in enumerate(pictures[1:], 1):
            memory.add(picture, second)
        memory.save(tmp_path / "streams/door")
        assert (await call("events", memory="door"))[0]["events"][0].items() >= {"time": 6, "end": 8}.items()
        for name in ("../elsewhere", str(tmp_path / "elsewhere")):
            assert "there are: door" in await call("moment", fails=True, memory=name, time=0)
        assert "is not a time" in await call("moment", fails=True, memory="door", time="teatime")

    with Recorder(memory, tmp_path / "streams/door"):
        memory.save(tmp_path / "streams/door")
        session(tmp_path / "streams", use)


def test_a_missing_folder_is_named(svmem):
    assert "absent does not exist" in svmem("mcp", "absent", expect=1).stderr
