"""A server for the length of one command, in its own process so that it and the client keep their own time."""

import asyncio
import contextlib
import multiprocessing
import secrets
import signal
import sys
from collections.abc import Iterator
from multiprocessing.connection import Connection

import uvloop
from pydantic import SecretStr

from antiphon.dialogue.program import Program
from antiphon.engines.pool import fetch
from antiphon.errors import AntiphonError, CallError
from antiphon.server.invitation import url_of
from antiphon.server.serving import listen, serving
from antiphon.settings import Settings

_NOT_FOR_A_PRIVATE_SERVER = ("tls_cert", "tls_key", "sip", "audiosocket", "twilio_auth_token", "mqtt")


@contextlib.contextmanager
def target(url: str | None, settings: Settings) -> Iterator[tuple[str, str | None]]:
    """The URL to call and its key."""
    if url:
        yield url, settings.api_key.get_secret_value() if settings.api_key else None
        return
    key = secrets.token_urlsafe()
    private = settings.model_copy(
        update={"host": "127.0.0.1", "port": 0, "api_key": SecretStr(key), **dict.fromkeys(_NOT_FOR_A_PRIVATE_SERVER)}
    )
    fetch(private.wanted, private.machine.cache)
    print("Starting a server", file=sys.stderr)
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(private, theirs))
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited: Ctrl-C is for the command alone
    process.start()
    signal.signal(signal.SIGINT, handler)
    theirs.close()
    try:
        yield _address(ours), key
    finally:
        ours.close()
        process.join()


def _address(line: Connection) -> str:
    try:
        answer = line.recv()
    except EOFError:
        raise CallError("the server stopped before it was ready") from None
    if isinstance(answer, AntiphonError):
        raise answer
    return str(answer)


def _serve(settings: Settings, line: Connection) -> None:
    """Runs until the line closes, which it also does if the command is killed."""

    async def run() -> None:
        with listen(settings) as listener:
            async with serving(settings, listener, Program()):
                line.send(url_of(listener))
                await asyncio.to_thread(line.poll, None)

    with contextlib.suppress(BrokenPipeError):
        try:
            uvloop.run(run())
        except AntiphonError as error:
            line.send(error)
