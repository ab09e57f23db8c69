import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from support.serving import environment

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

FOOTAGE = Path(__file__).parents[2] / "shared" / "footage"

HAS_TORCH = importlib.util.find_spec("torch") is not None
NEEDING_TORCH = ["lab/training", "lab/workers/test_cluster.py", "models/test_encoder.py", "models/test_local.py"]
NEEDING_TORCH += ["test_cuda.py"]
collect_ignore = [] if HAS_TORCH else NEEDING_TORCH


def pytest_runtest_setup(item):
    if item.get_closest_marker("torch") and not HAS_TORCH:
        pytest.skip("needs PyTorch")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    if "PYTEST_XDIST_WORKER" in os.environ:  # the workers of one run compile each model once between them
        (graphs := tmp_path_factory.getbasetemp().parent / "graphs").mkdir(exist_ok=True)
        (cache / "graphs").symlink_to(graphs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SVMEM_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def footage():
    if not FOOTAGE.is_dir():
        pytest.skip("needs the real clips in ../shared/footage")
    return FOOTAGE


@pytest.fixture(scope="session")
def tool():
    """The path of a program that pip cannot install. CI may not skip for want of one."""

    def find(*names):
        if path := next(filter(None, map(shutil.which, names)), None):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on the PATH")

    return find


@pytest.fixture
def svmem(tmp_path):
    """Run the real command in a scratch folder. Indexing is slow, so what is saved has an archive only if asked."""

    def run(*arguments, expect=0, env=None, archive=False, **options):
        if arguments[0] in ("watch", "batch") and "-o" in arguments and not archive:
            arguments = (*arguments, "--archive", 0)
        result = subprocess.run(
            [sys.executable, "-m", "svmem", *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            env=environment(env),
            timeout=600,
            **{"stdin": subprocess.DEVNULL} | options,
        )
        assert "Traceback" not in result.stderr and " leaked " not in result.stderr, result.stderr
        assert result.returncode == expect, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def gates(tmp_path_factory):
    """A question file, beside its two videos."""
    from support.datasets import gate_dataset

    return gate_dataset(tmp_path_factory.mktemp("gates"))
