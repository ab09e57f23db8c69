"""Finding a model in a folder, in the Hugging Face cache, or on the Hub, in that order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from svmem.errors import ModelError, SvmemError

T = TypeVar("T")


def canonical_name(name: str) -> str:
    """A folder's absolute path, so that it is found from anywhere, or a Hub name as it is."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if name and folder.is_dir() else name


def model_file(name: str, filename: str) -> Path:
    if Path(name).is_dir():
        (Path(name) / filename).stat()
        return Path(name) / filename

    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's documented layout. The library's own look-up imports an HTTP client, which slows every start.
    stored = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError):
        if (cached := stored / "snapshots" / (stored / "refs" / "main").read_text() / filename).is_file():
            return cached

    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, filename))


def model_version(name: str) -> list[object]:
    """What changes when the weights do: a Hub model's commit, or the files of a folder."""
    folder = model_file(name, "config.json").parent
    if not Path(name).is_dir():
        return [name, folder.name]
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return [name, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)]


def pretrained(load: Callable[..., T], name: str, **options: Any) -> T:
    """Call a `from_pretrained`, with no request to the Hub if the files are here, and none of their code."""
    with suppress(OSError, ValueError):
        return load(name, local_files_only=True, trust_remote_code=False, **options)
    return load(name, trust_remote_code=False, **options)


@contextmanager
def loading(role: str, name: str) -> Iterator[None]:
    """Report a failure to load as one message. The libraries raise too many kinds to list."""
    try:
        yield
    except SvmemError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise ModelError(
            f"cannot load the {role} {name!r}. Check the name or folder, and the connection on first use. ({reason})"
        ) from error
