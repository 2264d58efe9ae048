"""The tools of MCP servers, through the official SDK."""

import asyncio
import contextlib
import functools
import importlib.util
import logging
import os
import re
import shlex
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Any

import httpx2
import pydantic_core

from antiphon.dialogue.program import CallHandle, ServerTool
from antiphon.engines.llm import Tool
from antiphon.errors import InputError, ToolError, describe

if TYPE_CHECKING:
    from mcp import Client

log = logging.getLogger(__name__)

CONNECT_S = 60.0  # a command may have to install its server first
HTTP_TIMEOUT = httpx2.Timeout(30, read=300)


@contextlib.asynccontextmanager
async def connected(specs: Sequence[str]) -> AsyncIterator[list[ServerTool]]:
    """Each spec is a URL or a command, perhaps followed by ,key_env=VARIABLE."""
    if specs and importlib.util.find_spec("mcp") is None:
        raise InputError('MCP needs its SDK; in Antiphon\'s folder, run: pip install ".[mcp]"')
    servers = list(map(_Server, specs))
    try:
        yield [tool for server in servers for tool in await server.tools()]
    finally:
        await asyncio.gather(*(server.close() for server in servers))


class _Server:
    """The SDK's client must be opened and closed by one task, so each connection has a task that does nothing else."""

    def __init__(self, spec: str) -> None:
        self._target, _, self._variable = spec.strip().partition(",key_env=")
        if self._variable and not os.environ.get(self._variable):
            raise InputError(f"the variable {self._variable}, which holds an MCP server's key, is not set")
        self._holding: asyncio.Task[None] | None = None
        self._opened: asyncio.Future[Client]

    async def tools(self) -> list[ServerTool]:
        tools, cursor = [], None
        try:
            while True:
                page = await (await self._client()).list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    break
        except Exception as error:
            raise InputError(f"cannot list the tools of the MCP server {self._target}: {_cause(error)}") from error
        return [
            ServerTool(
                Tool(tool.name, tool.description or "", tool.input_schema), functools.partial(self._run, tool.name)
            )
            for tool in tools
        ]

    async def close(self) -> None:
        if holding := self._holding:
            self._holding = None
            holding.cancel()
            await asyncio.wait([holding])

    async def _run(self, name: str, arguments: str, call: CallHandle) -> str:
        from mcp import MCPError, types

        try:
            values = pydantic_core.from_json(arguments or "{}")
        except ValueError:
            values = None
        if not isinstance(values, dict):
            raise ToolError("the arguments must be a JSON object")
        try:
            result = await (await self._client()).call_tool(name, values)
        except MCPError as error:
            if error.code != types.CONNECTION_CLOSED:
                raise ToolError(error.message) from error
            await self.close()  # the next call connects afresh; this one may have acted, so it is not repeated
            raise
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise ToolError(text)
        return text or (
            pydantic_core.to_json(result.structured_content).decode() if result.structured_content else "Done."
        )

    async def _client(self) -> "Client":
        if self._holding is None or self._holding.done():
            self._opened = asyncio.get_running_loop().create_future()
            self._holding = asyncio.create_task(self._hold(self._opened))
        return await asyncio.wait_for(asyncio.shield(self._opened), CONNECT_S)

    async def _hold(self, opened: "asyncio.Future[Client]") -> None:
        from mcp import Client

        try:
            async with contextlib.AsyncExitStack() as exits:
                opened.set_result(await exits.enter_async_context(Client(await self._transport(exits))))
                await asyncio.Future()
        except Exception as error:
            if opened.done():
                log.warning("The connection to an MCP server was lost: %s", _cause(error))
            else:
                opened.set_exception(error)

    async def _transport(self, exits: contextlib.AsyncExitStack) -> Any:
        from mcp import StdioServerParameters
        from mcp.client.streamable_http import streamable_http_client

        key = {self._variable: os.environ[self._variable]} if self._variable else {}
        if re.match("https?://", self._target):
            headers = {"Authorization": f"Bearer {key[self._variable]}"} if key else {}
            http = await exits.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=HTTP_TIMEOUT))
            return streamable_http_client(self._target, http_client=http)
        command, *arguments = shlex.split(self._target)
        return StdioServerParameters(command=command, args=arguments, env=key)


def _cause(error: Exception) -> str:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return describe(error)
