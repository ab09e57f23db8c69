"""An agent on disk: `agent.json` and `agent.safetensors`."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from svmem.common.files import write_atomically
from svmem.errors import ModelError, first_problem
from svmem.models.hub import loading, model_file
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.network import Network, weight_shapes

DESCRIPTION, WEIGHTS = "agent.json", "agent.safetensors"
PACKAGED = Path(__file__).with_name("weights")
FORMAT, VERSION = "svmem-agent", 1


class CheckpointFile(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    config: AgentConfig
    training: dict[str, Any] = {}
    """How the weights came about. Nothing reads it."""


def save_agent(folder: Path, network: Network, training: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    description = CheckpointFile(config=network.config, training=training)
    write_atomically(folder / WEIGHTS, safetensors.numpy.save(dict(network.weights)))
    write_atomically(folder / DESCRIPTION, description.model_dump_json(indent=2).encode() + b"\n")


def find_checkpoint(name: str) -> str | None:
    """The absolute path of the folder that it names, or itself if it may be a name on the Hub."""
    path = Path(name).expanduser()
    if path.is_file() and path.name in (DESCRIPTION, WEIGHTS):
        path = path.parent
    if name and path.is_dir():
        return str(path.resolve())
    return name if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not path.parent.is_dir() else None


def load_agent(name: str) -> Network:
    """From a folder or a Hugging Face model name."""
    with loading("agent", name):
        description = model_file(name, DESCRIPTION).read_bytes()
        weights = model_file(name, WEIGHTS)
        return _load(name, description, weights, weights.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(name: str, description: bytes, path: Path, _modified: int) -> Network:
    document = json.loads(description)
    if document.get("format") != FORMAT:
        raise ModelError(f"{name} is not an svmem agent")
    if document.get("version") != VERSION:
        raise ModelError(f"the agent {name} has format version {document.get('version')}, not {VERSION}; upgrade svmem")
    try:
        config = CheckpointFile.model_validate(document).config
    except ValidationError as error:
        raise ModelError(f"the agent {name} has a bad {DESCRIPTION} ({first_problem(error)})") from None
    weights = safetensors.numpy.load_file(path)
    if {key: value.shape for key, value in weights.items()} != weight_shapes(config):
        raise ModelError(f"the weights of the agent {name} do not match its {DESCRIPTION}")
    if not all(np.isfinite(value).all() for value in weights.values()):
        raise ModelError(f"the weights of the agent {name} are not all finite")
    return Network(config, weights)
