"""Whether the built-in model's JSON is valid: ten questions about a test clip for each of five schemas.

python -m benchmarks.schemas FOOTAGE
"""

import json
from typing import Literal

import jsonschema
from pydantic import BaseModel, Field

from benchmarks.common import dataset, parser
from svmem import Memory, SvmemError


class Thing(BaseModel):
    name: str
    count: int = Field(ge=0)
    colour: str | None


class Scene(BaseModel):
    summary: str
    things: list[Thing]
    place: Literal["indoors", "outdoors"]


def an_object(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


SCHEMAS = {
    "a text": an_object(answer={"type": "string"}),
    "a verdict": an_object(is_shown={"type": "boolean"}, confidence={"type": "number", "minimum": 0, "maximum": 1}),
    "a list": {"type": "array", "items": {"type": "string", "maxLength": 30}, "minItems": 1},
    "a pattern": an_object(time={"type": "string", "pattern": r"^\d\d:[0-5]\d$"}, kind={"enum": ["person", "thing"]}),
    "a nested class": Scene,
}


def main(footage):
    clip, questions = next(pair for pair in dataset(footage, "test").questions.items() if len(pair[1]) >= 10)
    memory, valid = Memory().watch(clip.path), dict.fromkeys(SCHEMAS, 0)
    for question in questions[:10]:
        for name, schema in SCHEMAS.items():
            try:
                answer = memory.ask(question.text, schema=schema)
                jsonschema.validate(json.loads(answer.text), schema.model_json_schema() if schema is Scene else schema)
                valid[name] += 1
                print(question.text, answer, "" if answer.found else "(not found)")
            except (SvmemError, ValueError, jsonschema.ValidationError) as error:
                print(question.text, error)
    print(f"valid: {sum(valid.values())} of {10 * len(SCHEMAS)}", valid)


if __name__ == "__main__":
    main(**vars(parser(__doc__).parse_args()))
