"""A judge behind an OpenAI-compatible server. It writes an analysis, and then its verdict."""

import asyncio
import contextlib
import email.utils
import itertools
import json
import re
import time
from collections.abc import Sequence
from pathlib import PureWindowsPath

from antiphon.benchmarks.judges.prompt import messages
from antiphon.benchmarks.judges.question import Answer, Question, digest
from antiphon.engines.http import Refused
from antiphon.engines.kind import Site
from antiphon.engines.llm import Message
from antiphon.engines.llm.openai.completion import Completion
from antiphon.engines.llm.openai.messages import Messages
from antiphon.engines.openai_api import Api
from antiphon.engines.worker import Urgency
from antiphon.errors import EngineError

AT_ONCE, MAX_TOKENS = 4, 1024
PAUSES_S = (1.0, 4.0, 16.0)  # before each further try, unless the server names a time
MAX_PAUSE_S = 120.0
DOWN_AFTER = 3  # questions that failed in a row; from then until an answer comes, each gets one try
_MAY_PASS = (408, 409, 429)  # and the server's own errors
_DRESS = " \t:：*_`\"'“”[]"  # around a verdict


class Endpoint:
    room = 60_000

    def __init__(self, api: Api, site: Site, seed: int, *, hears: bool) -> None:
        named = site.spec.options.keys() & {"name", "model"}
        self.name, self.hears = site.spec.name if named else PureWindowsPath(api.model).name, hears
        self._api, self._settings = api, {"temperature": 0, "seed": seed}
        self._max_tokens = api.number("max_tokens", default=MAX_TOKENS, least=1, most=100_000)
        self.identity = json.dumps([str(api.url), api.fields(self._settings), self._max_tokens])
        self._places = asyncio.Semaphore(AT_ONCE)
        self._failures = 0

    async def answer(self, question: Question) -> Answer:
        async with self._places:
            mark = await asyncio.to_thread(mark_for, question)
            line = f'a line that begins "{mark}:" and has after that only one of: {", ".join(question.labels)}'
            said = messages(question, f"Write a short analysis first. End with {line}")
            raw = await self._persist(said)
            if (label := read_verdict(raw, mark, question.labels)) is None:
                # At temperature 0, the same request would only get the same answer.
                reminder = [Message("", "assistant", raw), Message("", "user", f"Now write nothing but {line}")]
                again = await self._persist([*said, *reminder])
                raw, label = f"{raw}\n\n{again}", read_verdict(again, mark, question.labels)
        return Answer(label, raw)

    async def _persist(self, said: Sequence[Message]) -> str:
        fields = {"messages": await asyncio.to_thread(Messages().of, said), **self._settings}
        pauses = iter(PAUSES_S)
        while True:
            try:
                with contextlib.closing(Completion(self._api, fields, self._max_tokens)) as completion:
                    text = ""
                    while (part := await completion.next(Urgency.SPARE)) is not None:
                        text += part if isinstance(part, str) else ""
            except EngineError as error:
                pause = next(pauses, None) if self._failures < DOWN_AFTER else None
                if isinstance(error, Refused) and pause is not None:
                    pause = _pause_after(error, usual=pause)
                if pause is None:
                    self._failures += 1
                    raise
                await asyncio.sleep(pause)
            else:
                self._failures = 0
                return text


async def start(site: Site, *, seed: int, hears: bool) -> Endpoint:
    await (api := Api(site)).find_model()
    return Endpoint(api, site, seed, hears=hears)


def mark_for(question: Question) -> str:
    """What a verdict begins with. Its number is nowhere in the material, so no quotation can pass for a verdict."""
    whole, text = question.digest(), str(list(question.material.items()))
    numbers = (str(100_000 + int(digest([whole, attempt]), 16) % 900_000) for attempt in itertools.count())
    return f"Verdict {next(number for number in numbers if number not in text)}"


def read_verdict(raw: str, mark: str, labels: Sequence[str]) -> str | None:
    """After the last mark there must be one label and no more, apart from punctuation: "3 or 4" is no verdict."""
    _, marked, rest = raw.casefold().rpartition(mark.casefold())
    given = _bare(rest.lstrip(_DRESS + "\r\n").partition("\n")[0])
    return next((label for label in labels if marked and _bare(label.casefold()) == given), None)


def _bare(text: str) -> str:
    return re.sub(r"\s+", " ", text).lstrip(_DRESS).rstrip(_DRESS + ".。")


def _pause_after(refusal: Refused, usual: float) -> float | None:
    """Before another try; None if that is of no use, or the server asks for too long a wait."""
    if refusal.status < 500 and refusal.status not in _MAY_PASS:
        return None
    seconds = usual
    if re.fullmatch(r"\d+(?:\.\d+)?", refusal.retry_after):
        seconds = float(refusal.retry_after)
    elif date := email.utils.parsedate_tz(refusal.retry_after):
        seconds = email.utils.mktime_tz(date) - time.time()
    return max(0.0, seconds) if seconds <= MAX_PAUSE_S else None
