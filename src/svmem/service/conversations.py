"""Exchanges that the server holds for its clients, so that none needs a connection to stay open."""

import threading
import time
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from svmem.asking import Question
from svmem.errors import StoreError
from svmem.limits import MAX_EXCHANGE_FRAMES, MAX_EXCHANGES
from svmem.memory.archive.spool import Spool
from svmem.service.answering import Answerer
from svmem.service.errors import NoSuchExchange
from svmem.service.exchange import Exchange
from svmem.service.stream import Stream

_TICK_SECONDS = 1.0


class Conversation(NamedTuple):
    stream: Stream
    key: str
    """The client's choice, as is each exchange's."""


class Conversations:
    def __init__(self, answerer: Answerer) -> None:
        self._answerer, self._lock, self._revision = answerer, threading.RLock(), 0
        self._held: dict[tuple[Conversation, str], Exchange] = {}
        """Oldest first."""
        self._spool = Spool()
        threading.Thread(target=self._keep_tidy, name="svmem-conversations", daemon=True).start()

    def read(self, conversation: Conversation) -> tuple[int, dict[str, Exchange]]:
        """Its exchanges, and the revision that no change to them so far is above."""
        with self._lock:
            self.tidy()
            return self._revision, {key: one for (of, key), one in self._held.items() if of == conversation}

    def get(self, conversation: Conversation, key: str) -> Exchange:
        if (exchange := self._held.get((conversation, key))) is None:
            raise NoSuchExchange("the server no longer holds that answer")
        return exchange

    def ask(self, conversation: Conversation, key: str, question: Question, instead_of: str | None = None) -> None:
        """A key is asked only once. A second try has the first one's history, and replaces it if it has no answer."""
        with self._lock:
            _, exchanges = self.read(conversation)
            if key in exchanges:
                return
            earlier = [exchanges[one] for one in takewhile(lambda one: one != instead_of, exchanges)]
            self._held[conversation, key] = Exchange(conversation.stream, question, self._answerer, earlier)
            if instead_of in exchanges and not exchanges[instead_of].answer:
                self._held.pop((conversation, instead_of)).cancel()

    def forget(self, conversation: Conversation) -> None:
        with self._lock:
            for key in self.read(conversation)[1]:
                self._held.pop((conversation, key)).cancel()

    def tidy(self) -> None:
        """Take the answers that have come, and keep within the horizons and the limits."""
        with self._lock:
            count = frames = 0
            for place, exchange in reversed(list(self._held.items())):
                if exchange.settle(self._spool) | exchange.expire():
                    exchange.revision = self._revision = self._revision + 1
                count, frames = count + 1, frames + len(exchange.frames)
                is_surplus = not exchange.is_open and (count > MAX_EXCHANGES or frames > MAX_EXCHANGE_FRAMES)
                if is_surplus or exchange.is_outdated:
                    del self._held[place]

    def _keep_tidy(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with suppress(StoreError), self._lock:  # the next answer reports a full disk
                self.tidy()
                self._spool.tidy()
