"""The Python API: an agent with instructions, tools and hooks, which runs alone or inside another ASGI app."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Any, TypeVar

from starlette.applications import Starlette

from antiphon import settings as configuration
from antiphon.dialogue.program import CallHandle, Program, ServerTool, Turn
from antiphon.errors import AntiphonError
from antiphon.server.app import Gateway
from antiphon.server.serving import serve_until_stopped
from antiphon.tools import by_name
from antiphon.tools.functions import awaitable, tool_from

Function = TypeVar("Function", bound=Callable[..., Any])
CallHook = TypeVar("CallHook", bound=Callable[[CallHandle], Any])
TurnHook = TypeVar("TurnHook", bound=Callable[[CallHandle, Turn], Any])


class Agent:
    """`settings` are those of `antiphon serve`, such as `llm` or `port`. They win over ANTIPHON_* variables.

    Tools and hooks may be plain functions, which run on threads, or coroutine functions.
    """

    def __init__(
        self,
        instructions: str | None = None,
        *,
        greeting: str | None = None,
        tools: Iterable[Callable[..., Any]] = (),
        **settings: Any,
    ) -> None:
        given = {"instructions": instructions, "greeting": greeting, **settings}
        self.settings = configuration.load({name: value for name, value in given.items() if value is not None}, None)
        self._tools: list[ServerTool] = list(map(tool_from, tools))
        self._on_start: list[Callable[..., Awaitable[Any]]] = []
        self._on_turn: list[Callable[..., Awaitable[Any]]] = []
        self._on_end: list[Callable[..., Awaitable[Any]]] = []

    def tool(self, function: Function) -> Function:
        """Let the model call this function. Its parameters need types, and its docstring says what it is for."""
        self._tools.append(tool_from(function))
        return function

    def on_start(self, hook: CallHook) -> CallHook:
        self._on_start.append(awaitable(hook))
        return hook

    def on_turn(self, hook: TurnHook) -> TurnHook:
        """Called for each turn of either side, in order, once the reply to it has ended."""
        self._on_turn.append(awaitable(hook))
        return hook

    def on_end(self, hook: CallHook) -> CallHook:
        self._on_end.append(awaitable(hook))
        return hook

    def run(self) -> None:
        """Serve until Ctrl-C or SIGTERM. If it cannot start, the program exits with one line that says why."""
        configuration.log_to_terminal()
        try:
            serve_until_stopped(self.settings, self._program())
        except AntiphonError as error:
            raise SystemExit(f"antiphon: {error}") from None

    def mount(self, app: Starlette, path: str = "/voice") -> None:
        """Serve under `path` in a FastAPI or Starlette app. The engines start and stop with the app."""
        gateway, outer = Gateway(self.settings), app.router.lifespan_context

        @contextlib.asynccontextmanager
        async def lifespan(app: Starlette) -> AsyncIterator[Any]:
            async with outer(app) as state, gateway.running(self._program()):
                yield state

        app.router.lifespan_context = lifespan  # a mounted app's own is never run
        app.mount(path, gateway.app)

    def _program(self) -> Program:
        return Program(by_name(self._tools), self._on_start, self._on_turn, self._on_end)
