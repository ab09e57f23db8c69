"""Finding a model in a folder, in the Hugging Face cache, or on the Hub, in that order."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from svmem.errors import ModelError, SvmemError
from svmem.models.catalog import PINNED, revision_of

WEIGHTS = "model.safetensors"

_announced: set[str] = set()


def canonical_name(name: str) -> str:
    """A folder's absolute path, so that it is found from anywhere, or a Hub name as it is."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if name and folder.is_dir() else name


def model_file(name: str, filename: str) -> Path:
    if Path(name).is_dir():
        (Path(name) / filename).stat()
        return Path(name) / filename

    if cached := _cached(name, filename):
        return cached

    from huggingface_hub import hf_hub_download

    announce_download(name)
    return Path(hf_hub_download(name, filename, revision=revision_of(name)))


def announce_download(name: str) -> None:
    """The first time, it also lists what else may follow."""
    from huggingface_hub.constants import HF_HUB_CACHE, HF_HUB_OFFLINE

    if name not in PINNED or name in _announced or HF_HUB_OFFLINE or _cached(name, WEIGHTS):
        return
    lines = [f"Downloading {_listed(name)} into {HF_HUB_CACHE}"]
    others = [other for other, pin in PINNED.items() if pin.purpose and other != name and not _cached(other, WEIGHTS)]
    if others and not _announced:
        lines += ["These follow when they are first needed, or with `svmem fetch`:"]
        lines += [f"  {_listed(other)}" for other in others]
    _announced.add(name)
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _listed(name: str) -> str:
    _, megabytes, purpose = PINNED[name]
    return f"{name} ({megabytes:,} MB{purpose and f', for {purpose}'})"


def _cached(name: str, filename: str) -> Path | None:
    """By the cache's documented layout. The library's own look-up imports an HTTP client, which slows every start."""
    from huggingface_hub.constants import HF_HUB_CACHE

    stored = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError):
        revision = revision_of(name) or (stored / "refs" / "main").read_text()
        if (cached := stored / "snapshots" / revision / filename).is_file():
            return cached
    return None


def model_version(name: str) -> list[object]:
    """What changes when the weights do: a Hub model's commit, or the files of a folder."""
    folder = model_file(name, "config.json").parent
    if not Path(name).is_dir():
        return [name, folder.name]
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return [name, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)]


def pretrained[T](load: Callable[..., T], name: str, **options: Any) -> T:
    """Call a `from_pretrained`, with no request to the Hub if the files are here, and none of their code."""
    with suppress(OSError, ValueError):
        return load(name, local_files_only=True, **_safely(name), **options)
    announce_download(name)
    return load(name, **_safely(name), **options)


def pretrained_tokenizer(name: str) -> Any:
    """Of a model whose other files are here, transformers would make a tokenizer that knows no word."""
    from transformers import AutoTokenizer

    if _cached(name, "tokenizer_config.json"):
        return pretrained(AutoTokenizer.from_pretrained, name)
    return AutoTokenizer.from_pretrained(name, **_safely(name))


def _safely(name: str) -> dict[str, Any]:
    return {"trust_remote_code": False, "revision": revision_of(name) or "main"}


@contextmanager
def loading(role: str, name: str) -> Iterator[None]:
    """Report a failure to load as one message. The libraries raise too many kinds to list."""
    try:
        yield
    except SvmemError:
        raise
    except Exception as error:
        raise ModelError(f"cannot load the {role} {name!r}: {_explain(error, name)}") from error


def _explain(error: BaseException, name: str) -> str:
    from huggingface_hub import errors

    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    reason = " ".join(str(error).split())[:300] or type(error).__name__
    statuses = {cause.response.status_code for cause in causes if isinstance(cause, errors.HfHubHTTPError)}

    def has(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if has(errors.GatedRepoError):
        return f"it is gated. Accept its terms at https://huggingface.co/{name}, and put your token in HF_TOKEN"
    if 403 in statuses:
        return (
            "the Hub denies access to it (403). If it is gated or private, HF_TOKEN must hold a token that may read it"
        )
    if re.search("(?i)torchvision", " ".join(map(str, causes))):
        return "it needs torchvision, which is missing or does not match PyTorch. Install the two together"
    if has(ImportError):
        return f"it needs a library that is not installed ({reason})"
    if "trust_remote_code" in str(error):
        return "it comes with code of its own, which svmem never runs. Serve it, and use --base-url"
    if has(errors.RepositoryNotFoundError, errors.HFValidationError):
        return "there is no such folder, nor such a model on the Hub. A private one needs HF_TOKEN"
    if has(errors.LocalEntryNotFoundError) and not Path(name).is_dir():
        return f"check the name, and the connection on first use ({reason})"
    return reason
