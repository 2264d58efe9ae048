"""Runs the app on a port, with its engines."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import ssl
import sys
import time
from collections.abc import AsyncIterator, Iterator
from typing import Protocol

import uvicorn
import uvloop
from starlette.applications import Starlette
from websockets import http11

from antiphon.dialogue.program import Program
from antiphon.engines.pool import fetch
from antiphon.errors import InputError
from antiphon.server import client_secrets, sockets
from antiphon.server.access import is_loopback
from antiphon.server.app import Gateway
from antiphon.server.invitation import invitation, url_of
from antiphon.server.observers import prepare_storage
from antiphon.server.websocket import MAX_MESSAGE_BYTES
from antiphon.settings import Settings

log = logging.getLogger(__name__)


class Site(Protocol):
    app: Starlette
    settings: Settings


def listen(settings: Settings) -> socket.socket:
    """Done before anything slow, so that a taken port or an unusable folder is known at once."""
    host, port = settings.host, settings.port
    if settings.api_key is None and not is_loopback(host):
        raise InputError(f"listening on {host} needs an API key: set ANTIPHON_API_KEY or --api-key")
    if settings.api_key is None and settings.public_url:  # through a proxy, anyone may look like localhost
        raise InputError("a server with a --public-url needs an API key: set ANTIPHON_API_KEY or --api-key")
    if settings.tls_cert or settings.tls_key:
        _check_certificate(settings)
    prepare_storage(settings)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"cannot listen on {host}:{port}: {cause}") from error


def _check_certificate(settings: Settings) -> None:
    if not settings.tls_cert:
        raise InputError("--tls-key needs --tls-cert")
    try:
        # An empty password makes a locked key an error, where OpenSSL would stop to ask.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, "")
    except OSError as error:
        cause = (
            "they must be a PEM certificate and its own key, with no password"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise InputError(f"cannot use --tls-cert and --tls-key: {cause}") from error


@contextlib.asynccontextmanager
async def answering(site: Site, listener: socket.socket) -> AsyncIterator[None]:
    # asyncio turns Nagle's algorithm off only on sockets that name their protocol, which this one does not.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    http11.MAX_LINE_LENGTH = max(http11.MAX_LINE_LENGTH, client_secrets.MAX_LENGTH + 1000)
    config = uvicorn.Config(
        site.app,
        http=sockets.Http,
        h11_max_incomplete_event_size=sockets.MAX_HEAD_BYTES,
        ws=sockets.WebSocket,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        ssl_certfile=site.settings.tls_cert,
        ssl_keyfile=site.settings.tls_key,
        forwarded_allow_ips=list(site.settings.trusted_proxy),
        lifespan="off",
        server_header=False,
        log_level="warning",
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


@contextlib.asynccontextmanager
async def serving(settings: Settings, listener: socket.socket, program: Program) -> AsyncIterator[Gateway]:
    """Entered once the engines are warm. Calls end before the engines do."""
    gateway = Gateway(settings)
    async with contextlib.AsyncExitStack() as engines, answering(gateway, listener):
        await engines.enter_async_context(gateway.running(program))
        yield gateway


def serve_until_stopped(settings: Settings, program: Program) -> None:
    """SIGTERM lets the running calls end. A second one, or Ctrl-C, stops at once."""
    began = time.monotonic()

    async def run(listener: socket.socket) -> None:
        async with serving(settings, listener, program) as gateway:
            pool = gateway.admission.ready_pool()
            terminated = _watch_for_sigterm()
            for spec in pool.menu.specs:
                print(f"  {spec.stage:<5} {spec.name}{'' if pool.is_loaded(spec) else ' (on demand)'}")
            print("`antiphon engines` lists the others; --preset quality is wiser and slower.")
            print(f"Ready in {time.monotonic() - began:.1f} s at {url_of(listener, tls=bool(settings.tls_cert))}")
            for transport in gateway.transports:
                print(f"Also at {transport.address}")
            print(invitation(settings, listener, gateway.guard.secrets, signs_in=sys.stdout.isatty()), flush=True)
            await terminated.wait()
            if calls := gateway.admission.calls:
                log.info("Stopping within %.0f s, once the calls have ended: %d now", settings.drain_s, calls)
            await gateway.drain()

    with listen(settings) as listener, contextlib.suppress(KeyboardInterrupt, asyncio.CancelledError):
        fetch(settings.wanted, settings.machine.cache)  # here, where Ctrl-C stops it at once
        uvloop.run(run(listener))


def _watch_for_sigterm() -> asyncio.Event:
    """The first sets the event. Any other cancels the current task, as Ctrl-C does."""
    terminated, task = asyncio.Event(), asyncio.current_task()
    assert task
    asyncio.get_running_loop().add_signal_handler(
        signal.SIGTERM, lambda: task.cancel() if terminated.is_set() else terminated.set()
    )
    return terminated


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are left to the program that runs this server."""
        yield
