"""The size of a plain install, and `make demo` in a fresh clone against the released one. Models are downloaded before.

python -m benchmarks.install

It needs `python3.11` for the released one, whose PyTorch for the CPU may have no build for a later Python.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import SVMEM, report, run
from benchmarks.released import COMMIT, ITS_PYAV, check_out


def megabytes(folder):
    return int(subprocess.run(["du", "-sk", folder], capture_output=True, check=True).stdout.split()[0]) * 1024 / 1e6


def demo_seconds(commit, folder):
    """With its install, and with nothing compiled yet."""
    clone = check_out(commit, folder / commit)
    (constraints := clone / "constraints.txt").write_text(ITS_PYAV if commit == COMMIT else "")
    settings = f"SVMEM_CACHE={clone / 'cache'}", f"PIP_CONSTRAINT={constraints}"
    seconds, _ = run("env", *settings, "make", "-C", clone, "demo", *["PYTHON=python3.11"] * (commit == COMMIT))
    print(f"make demo at {commit}: an environment of {megabytes(clone / '.venv'):,.0f} MB")
    shutil.rmtree(clone)
    return seconds


def main():
    run(*SVMEM, "fetch")
    with tempfile.TemporaryDirectory() as name:
        for version in ("3.14", "3.15"):
            run("scripts/install_wheel.sh", version, environment := Path(name, version))
            print(f"a plain install on Python {version} (target: under 800 MB): {megabytes(environment):,.0f} MB")
        times = ([demo_seconds(commit, Path(name))] for commit in (COMMIT, "HEAD"))
        report("the released make demo / ours (target: 2)", *times)


if __name__ == "__main__":
    main()
