"""A request that is turned down, in the shape that OpenAI clients show."""

from starlette.responses import JSONResponse

from svmem.errors import SvmemError


class Refusal(SvmemError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self) -> JSONResponse:
        headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}.get(self.status)
        return JSONResponse({"error": {"message": str(self), "code": self.status}}, self.status, headers)
