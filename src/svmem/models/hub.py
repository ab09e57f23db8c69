"""Finding a model in a folder, in the Hugging Face cache, or on the Hub, in that order."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from svmem.errors import ModelError, SvmemError

T = TypeVar("T")

REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": "4cde9d208e19519c36917aa170fffc7e381aa0ad",
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct": "9cda5c165b28c68a52e9bb542d2b89f0f6963709",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
"""Of the default models. The text probe, the int8 ranges, the agent and every published figure depend on them."""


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
        revision = REVISIONS.get(name) or (stored / "refs" / "main").read_text()
        if (cached := stored / "snapshots" / revision / filename).is_file():
            return cached

    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, filename, revision=REVISIONS.get(name)))


def model_version(name: str) -> list[object]:
    """What changes when the weights do: a Hub model's commit, or the files of a folder."""
    folder = model_file(name, "config.json").parent
    if not Path(name).is_dir():
        return [name, folder.name]
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return [name, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)]


def pretrained(load: Callable[..., T], name: str, **options: Any) -> T:
    """Call a `from_pretrained`, with no request to the Hub if the files are here, and none of their code."""
    options |= {"trust_remote_code": False, "revision": REVISIONS.get(name, "main")}
    with suppress(OSError, ValueError):
        return load(name, local_files_only=True, **options)
    return load(name, **options)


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
