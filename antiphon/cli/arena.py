"""`antiphon bench arena`: the blind listening page. It is here because it needs both the server and the benchmarks."""

import asyncio
import contextlib
import logging
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from antiphon.benchmarks import scoring
from antiphon.benchmarks.suites.mtalk.dialogues import dialogues_of
from antiphon.benchmarks.suites.mtalk.polling import Ballot, Poll
from antiphon.benchmarks.suites.mtalk.sound import sound_of
from antiphon.benchmarks.suites.mtalk.votes import Choice, Voter
from antiphon.cli.commands import settings_from
from antiphon.cli.flags import Commands, command
from antiphon.engines.http import wav
from antiphon.errors import InputError
from antiphon.printable import printable
from antiphon.server import bodies
from antiphon.server.access import Guard, Refusal, refuse
from antiphon.server.client_secrets import ClientSecrets
from antiphon.server.invitation import LINK_HOURS, link_to_page
from antiphon.server.page.files import file_routes
from antiphon.server.serving import answering, listen
from antiphon.settings import Settings

log = logging.getLogger(__name__)

_SETTINGS = ("host", "port", "api_key", "tls_cert", "tls_key", "public_url", "trusted_proxy")
_PRIVATE = {"Cache-Control": "no-store"}


class _Asking(BaseModel):
    voter: Voter
    skipped: str = ""  # a ticket


class _Voting(BaseModel):
    choice: Choice


_ASKING, _VOTING = TypeAdapter(_Asking), TypeAdapter(_Voting)


def add_arena(top: Commands) -> None:
    parser = command(top, "arena", "collect people's blind votes between runs of mtalk", _serve, _SETTINGS)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    text = "added to, and never rewritten (default: votes.jsonl)"
    parser.add_argument("--votes", type=Path, default=Path("votes.jsonl"), metavar="FILE", help=text)
    parser.add_argument("--test", action="store_true", help="mark the votes as tests, which no figure counts")


class ListeningRoom:
    """A file's name could tell which system it is, so the cause of a failure goes to the log and not to the page."""

    def __init__(self, settings: Settings, poll: Poll) -> None:
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self.settings, self.guard, self._poll = settings, Guard(key, ()), poll
        self.guard.secrets = ClientSecrets(key and f"arena {key}")  # a voter's link opens no call under the same key
        routes = [
            Route("/ballots", self._next, methods=["POST"]),
            Route("/ballots/{ticket}/vote", self._vote, methods=["POST"]),
            Route("/ballots/{ticket}/{side}", self._audio),
            *file_routes("arena.html"),
        ]
        self.app = Starlette(routes=routes, exception_handlers={Refusal: refuse})

    async def _next(self, request: Request) -> Response:
        self.guard.caller(request)
        asking = await bodies.validated(request, _ASKING)
        ballot, voted = await asyncio.to_thread(self._poll.next_for, asking.voter, asking.skipped)
        told: dict[str, Any] = {"voted": voted, "pairs": len(self._poll.matches), "test": self._poll.test}
        if ballot:
            # The same side's text, whichever is A: two recognisers may have written a question differently.
            asked = self._poll.matches[ballot.match.pairing].first
            told |= {"ticket": ballot.ticket, "tier": asked.tier, "questions": [line.text for line in asked.questions]}
        return JSONResponse(told, headers=_PRIVATE)

    async def _audio(self, request: Request) -> Response:
        sides = dict(zip("AB", self._ballot(request).match, strict=True))
        if (dialogue := sides.get(request.path_params["side"])) is None:
            raise Refusal(404, "not_found", "The sides are A and B.")
        try:
            sound = await asyncio.to_thread(lambda: wav(sound_of(dialogue)))
            return Response(sound, headers=_PRIVATE, media_type="audio/wav")
        except InputError as error:
            log.warning("%s", printable(str(error)))
            raise Refusal(500, "no_audio", "A recording of this pair cannot be read. Skip it.") from None

    async def _vote(self, request: Request) -> Response:
        ballot, voting = self._ballot(request), await bodies.validated(request, _VOTING)
        try:
            await asyncio.to_thread(self._poll.cast, ballot, voting.choice)
        except InputError as error:
            log.warning("%s", printable(str(error)))
            raise Refusal(507, "not_stored", "The vote could not be stored. Try again.") from None
        return Response(status_code=204)

    def _ballot(self, request: Request) -> Ballot:
        self.guard.caller(request)
        if (ballot := self._poll.ballot(request.path_params["ticket"])) is None:
            raise Refusal(410, "lapsed", "That pair had lapsed, and no vote was stored. Here is another.")
        return ballot


def _serve(options: Namespace) -> None:
    settings = settings_from(options).model_copy(update={"record": None})
    dialogues = dialogues_of(scoring.open_runs(options.folders, "mtalk")[1])
    with listen(settings) as listener, contextlib.suppress(KeyboardInterrupt):
        poll = Poll(dialogues, options.votes, test=options.test)
        room = ListeningRoom(settings, poll)

        async def serve() -> None:
            async with answering(room, listener):
                print(f"{len(poll.matches)} pairs. {'Test votes' if poll.test else 'Votes'} go to {options.votes}")
                link = link_to_page(settings, listener, room.guard.secrets, signs_in=sys.stdout.isatty())
                terms = f", for the next {LINK_HOURS} hours" if sys.stdout.isatty() else ", with the API key"
                print(f"Listen{terms if settings.api_key else ''}: {link}", flush=True)
                await asyncio.Event().wait()

        asyncio.run(serve())
