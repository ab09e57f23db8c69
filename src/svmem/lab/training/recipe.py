"""A training run's settings: one TOML file."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from svmem.common.text_files import read_toml
from svmem.errors import InputError, first_problem
from svmem.limits import MAX_CAPACITY
from svmem.selectors.agent.config import AgentConfig, Share

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.toml"))}

Capacity = Annotated[int, Field(ge=1, le=MAX_CAPACITY)]
Kind = Annotated[str, AfterValidator(str.casefold)]


class _Table(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


class Data(_Table, frozen=True):
    min_seconds: PositiveInt = 64
    single: NonNegativeFloat = 1
    """How often a stream is one unedited video, against the next two."""
    joined: NonNegativeFloat = 0
    idle: NonNegativeFloat = 0
    tracks: dict[Kind, NonNegativeFloat] = {}
    """Likewise for the videos of each track. One that is not named has 1."""
    joined_seconds: PositiveInt = 600
    idle_seconds: PositiveInt = 900
    most_videos: PositiveInt | None = None
    folds: Annotated[int, Field(ge=2)] = 5
    validation_fold: NonNegativeInt = 0
    validation_streams: PositiveInt = 24

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.single + self.joined + self.idle + sum(self.tracks.values()):
            raise ValueError("one of single, joined, idle and tracks must be above 0")
        if self.validation_fold >= self.folds:
            raise ValueError("validation_fold must be below folds")
        return self


class ColdStart(_Table, frozen=True):
    teacher_encoder: str | None = None
    keep_share: Annotated[float, Field(gt=0, lt=1)] = 0.2
    capacities: Annotated[list[Capacity], Field(min_length=1)] = [16]
    rounds: PositiveInt = 10
    streams_per_round: PositiveInt = 8
    states_per_stream: PositiveInt = 64
    steps_per_round: PositiveInt = 100
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 1e-3
    mixing_weights: list[Share] = [0.25, 0.5, 0.75]


class Grpo(_Table, frozen=True):
    reward: Literal["vlm", "recall"] = "vlm"
    model: str = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
    answer: Literal["words", "letter"] = "words"
    branching: bool = False
    imagined: dict[Kind, Share] = {}
    """For each kind of stream, the share of a branch's reward that comes from imagined questions."""
    groups: PositiveInt = 200
    group_size: Annotated[int, Field(ge=2, le=1024)] = 32
    questions: PositiveInt = 4
    capacity: Capacity = 16
    daad: bool = True
    daad_lambda: float | None = None
    """If it is not given, it follows the reward's own scale."""
    learning_rate: PositiveFloat = 1e-4
    clip: PositiveFloat = 0.2
    kl_weight: NonNegativeFloat = 0.01
    entropy_weight: NonNegativeFloat = 0
    epochs: PositiveInt = 2
    trained_steps: PositiveInt = 128
    explored_steps: PositiveInt | None = None
    validate_every: PositiveInt = 25
    must_improve: bool = False
    data: Data | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.branching and self.reward != "recall":
            raise ValueError('branching needs reward = "recall"')
        if self.imagined and not self.branching:
            raise ValueError("imagined needs branching = true")
        return self


class Recipe(_Table, frozen=True):
    seed: NonNegativeInt = 0
    agent: AgentConfig
    data: Data = Data()
    cold_start: ColdStart = ColdStart()
    grpo: list[Grpo] = []
    """Phases, in order."""

    @model_validator(mode="after")
    def _teacher_fits(self) -> Self:
        if self.agent.preset != "paper" and self.cold_start.teacher_encoder:
            raise ValueError("only the paper preset's teacher has an encoder of its own; drop teacher_encoder")
        return self


def read_recipe(name: str) -> Recipe:
    path = SHIPPED.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"no recipe {name!r}; give a TOML file, or one of {', '.join(SHIPPED)}")
    try:
        document = read_toml(path)
        if isinstance(document.get("grpo"), dict):  # [grpo] is one phase, [[grpo]] any number
            document["grpo"] = [document["grpo"]]
        return Recipe.model_validate(document)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
