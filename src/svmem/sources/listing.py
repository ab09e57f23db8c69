"""Finding the videos in a folder by their names."""

import os
from pathlib import Path

from svmem.errors import InputError
from svmem.sources.fingerprint import playlist_segments

_SUFFIXES = """
    264 265 3g2 3gp asf av1 avi dav divx dv f4v flv h264 h265 hevc insv ivf m2t m2ts m2v m3u8 m4v mjpeg mjpg mkv mod mov
    mp4 mpeg mpg mts mxf nut ogv qt rm rmvb ts vob webm wmv y4m
"""
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())


def list_videos(folder: Path, leaving_out: Path) -> tuple[list[Path], list[Path]]:
    """The videos at any depth, and the other files. Hidden ones are in neither list, nor a playlist's segments."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")

    def fail(error: OSError) -> None:
        raise error

    files, visited = [], {folder.resolve(), leaving_out.resolve()}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        files += [Path(parent, name) for name in names if not name.startswith(".")]
        # A real folder goes before a link to it, and either is entered once.
        by_place = {
            Path(parent, name).resolve(): name
            for name in sorted(folders, key=lambda name: (Path(parent, name).is_symlink(), name), reverse=True)
            if not name.startswith(".")
        }
        folders[:] = sorted(name for place, name in by_place.items() if place not in visited)
        visited |= by_place.keys()

    playlists = (path for path in files if path.suffix.lower() == ".m3u8" and os.access(path, os.R_OK))
    segments = {os.path.normpath(segment) for path in playlists for segment in playlist_segments(path)}
    files = sorted(path for path in files if os.path.normpath(path) not in segments)
    videos = [path for path in files if path.suffix[1:].lower() in VIDEO_SUFFIXES]
    return videos, sorted(set(files) - set(videos))
