"""The shape that an answer is to have, and checking that it has it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, PydanticUserError, ValidationError

from svmem.errors import InputError, NoAnswer, first_problem
from svmem.limits import MAX_SCHEMA_CHARACTERS

SchemaLike = Mapping[str, Any] | type[BaseModel]

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_EMPTY: tuple[Any, ...] = (None, False, 0, "", [], {})
_SHAPING = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}


@dataclass(frozen=True)
class Schema:
    document: Mapping[str, Any]
    model: type[BaseModel] | None = None

    @classmethod
    def of(cls, given: SchemaLike) -> Self:
        from jsonschema import Draft202012Validator, SchemaError, validators  # it would slow every start

        model = given if isinstance(given, type) and issubclass(given, BaseModel) else None
        if not (model or isinstance(given, Mapping)):
            raise InputError(f"the schema must be a JSON Schema object or a pydantic class, not {type(given).__name__}")
        try:
            text = json.dumps(model.model_json_schema() if model else given, allow_nan=False)
            if len(text) > MAX_SCHEMA_CHARACTERS:
                raise InputError(f"the schema has {len(text):,} characters; the limit is {MAX_SCHEMA_CHARACTERS:,}")
            document = json.loads(text)
            validators.validator_for(document, Draft202012Validator).check_schema(document)
        except InputError:
            raise
        except SchemaError as error:
            raise InputError(f"the schema is not valid at {error.json_path}: {error.message}") from None
        except (TypeError, ValueError, AttributeError, RecursionError, PydanticUserError) as error:
            raise InputError(f"the schema cannot be written as JSON Schema: {str(error).splitlines()[0]}") from None
        if not document.keys() & _SHAPING:  # an example of an answer would pass for a schema that allows anything
            raise InputError('the schema has no "type"; write it as {"type": "object", "properties": {...}}')
        if re.search(r'"\$(?:ref|dynamicRef)": "(?!#)', text):
            raise InputError('a "$ref" in the schema must begin with #, as nothing is fetched')
        return cls(document, model)

    @property
    def request(self) -> str:
        """Also for a model that is held to it, which would otherwise not know what is coming."""
        return f"\nReply with JSON alone, by this schema: {json.dumps(self.document, ensure_ascii=False)}"

    def emptied(self) -> Schema:
        """One that has null, false, 0, "" or [] wherever this one allows it: the shape of finding nothing."""

        def narrowed(part: Any) -> Any:
            if not isinstance(part, dict):
                return part
            checker = self._checker.evolve(schema=part)
            for empty in () if "properties" in part else _EMPTY:
                with suppress(Exception):  # a reference that leads nowhere is reported with the reply
                    if checker.is_valid(empty):
                        return {"const": empty}
            groups = part.keys() & {"properties", "$defs", "definitions"}
            return part | {group: {name: narrowed(one) for name, one in part[group].items()} for group in groups}

        return Schema(narrowed(self.document))

    def checked(self, reply: str, model: str) -> tuple[str, Any]:
        """The JSON in the reply, and its value or the class's instance."""
        from jsonschema import exceptions
        from referencing.exceptions import Unresolvable

        text = fenced[1].strip() if (fenced := _FENCED.fullmatch(reply)) else reply
        try:
            data = json.loads(text)
            json.dumps(data, allow_nan=False)
            if self.model:
                return text, self.model.model_validate_json(text)
            if not (misfit := exceptions.best_match(self._checker.iter_errors(data))):
                return text, data
            problem = f"at {misfit.json_path}, {misfit.message}"
        except Unresolvable as error:
            raise InputError(f"the schema refers to {error.ref}, which it does not hold") from None
        except ValidationError as error:
            problem = first_problem(error)
        except ValueError, RecursionError:
            problem = f"it is not JSON, but begins {reply[:80]!r}"
        raise NoAnswer(f"the reply of {model} does not fit the schema: {problem[:300]}")

    @cached_property
    def _checker(self) -> Any:
        from jsonschema import Draft202012Validator, validators
        from referencing import Registry

        return validators.validator_for(self.document, Draft202012Validator)(self.document, registry=Registry())
