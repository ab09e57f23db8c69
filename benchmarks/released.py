"""The released main, as a peer. It is taken from this clone's history, and runs on the libraries that are installed.

Only PyAV is its own, as it does not work with today's.
"""

import compileall
import subprocess
import sys
import tarfile
from functools import cache
from io import BytesIO
from pathlib import Path

from benchmarks.videos import DATA

COMMIT, ITS_PYAV = "8abccbf", "av<19"


def check_out(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=Path(__file__).parents[1], capture_output=True, check=True)
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@cache
def released_command():
    source = check_out(COMMIT, DATA / "released") / "src"
    if not (source / "av").exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", source, ITS_PYAV], check=True)
    compileall.compile_dir(source, quiet=1)
    return ["env", f"PYTHONPATH={source}", sys.executable, "-m", "svmem"]
