"""A request that is turned down: the status for each error, in the shape that OpenAI clients show."""

import json
from typing import Any, Literal

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from svmem.common.unicode import well_formed
from svmem.errors import EmptyMemory, FolderInUse, InputError, ModelError, SelectorError, SvmemError, TooLong, described
from svmem.models.vlm.chat_server import Rejection
from svmem.service.errors import Abandoned, Conflict, NoSuchExchange, NoSuchStream, QueueFull, TooLarge

_STATUSES: dict[type[Exception], int] = {
    InputError: 400,
    ClientDisconnect: 400,
    Abandoned: 400,
    TooLong: 400,
    NoSuchStream: 404,
    NoSuchExchange: 404,
    Conflict: 409,
    FolderInUse: 409,
    EmptyMemory: 409,
    TooLarge: 413,
    QueueFull: 429,
    SelectorError: 500,
    ModelError: 502,
}
_FAULTS_OF_THE_QUESTION = (400, 413, 422)


class Problem(BaseModel):
    message: str = Field(examples=["there is no stream named door"])
    type: Literal["invalid_request_error", "server_error"]
    param: str | None = Field(examples=[None], description="The field at fault, where `/v1` knows it.")
    code: int = Field(examples=[404], description="The HTTP status.")


class RefusalView(BaseModel):
    error: Problem


DESCRIBED_REFUSALS: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "Refused (4xx), or the model or the server has failed (5xx).",
        # Or it would be described as a JPEG where the success is one.
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/RefusalView"}}},
        "model": RefusalView,
    }
}


class Refusal(SvmemError):
    def __init__(self, status: int, message: str, parameter: str | None = None) -> None:
        super().__init__(message)
        self.status, self.parameter = status, parameter

    @classmethod
    def of(cls, error: Exception) -> Refusal:
        if isinstance(error, Refusal):
            return error
        if isinstance(error, Rejection) and error.status in _FAULTS_OF_THE_QUESTION:
            return cls(400, str(error))
        if isinstance(error, HTTPException):
            return cls(error.status_code, error.detail)
        if isinstance(error, RequestValidationError):
            problem = error.errors()[0]
            return cls(422, f"{ascii('.'.join(map(str, problem['loc'])))[1:-1]}: {problem['msg']}")
        return cls(next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500), described(error))

    def response(self) -> Response:
        # A busy model server has been tried again already, and OpenAI's clients would do so too.
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 502: {"X-Should-Retry": "false"}}
        return Response(self.to_json(), self.status, headers.get(self.status), "application/json")

    def to_json(self) -> str:
        problem = Problem(
            message=well_formed(str(self)),
            type="invalid_request_error" if self.status < 500 else "server_error",
            param=self.parameter,
            code=self.status,
        )
        return json.dumps(RefusalView(error=problem).model_dump())
