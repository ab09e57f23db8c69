"""Waiting for an answer on behalf of a client, for only as long as that client is there."""

import asyncio

from starlette.requests import Request

from svmem.asking import Answer
from svmem.service.answering import Answerer, Pending
from svmem.service.errors import Abandoned


def answer_for(request: Request, answerer: Answerer, pending: Pending) -> asyncio.Future[Answer]:
    async def withdraw_once_gone() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        answerer.withdraw(pending, Abandoned("the client has gone"))

    def finish(answering: asyncio.Future[Answer]) -> None:
        watching.cancel()
        if answering.cancelled():
            answerer.withdraw(pending, Abandoned("the request was cancelled"))
        else:
            answering.exception()  # there may be nobody left to look at it

    answering, watching = asyncio.wrap_future(pending.outcome), asyncio.create_task(withdraw_once_gone())
    answering.add_done_callback(finish)
    return answering
